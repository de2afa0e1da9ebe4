fn main() -> std::process::ExitCode {
    visuomotor::cli::main()
}
