//! Lets `gazebo_world` find a Gazebo that is installed outside the loader's search path.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    #[cfg(feature = "gazebo")]
    if let Ok(folder) = pkg_config::get_variable("gz-transport13", "libdir") {
        println!("cargo::rustc-link-arg-bin=gazebo_world=-Wl,-rpath,{folder}");
    }
}
