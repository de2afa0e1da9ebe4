fn main() -> std::process::ExitCode {
    visuomotor::ros::console::main()
}
