fn main() {
    visuomotor::ros::console::main()
}
