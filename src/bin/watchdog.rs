fn main() {
    visuomotor::ros::watchdog::main()
}
