fn main() {
    visuomotor::ros::simulator::main()
}
