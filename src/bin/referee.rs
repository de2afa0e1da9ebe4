fn main() {
    visuomotor::ros::referee::main()
}
