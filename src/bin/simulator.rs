fn main() -> std::process::ExitCode {
    visuomotor::ros::simulator::main()
}
