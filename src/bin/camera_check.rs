fn main() {
    visuomotor::ros::camera_check::main()
}
