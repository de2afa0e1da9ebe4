//! Lets `gazebo_world` find a Gazebo that is installed outside the loader's search path.

fn main() {
    println!("cargo::rerun-if-env-changed=VISUOMOTOR_GAZEBO_PACKAGE");
    let package = std::env::var("VISUOMOTOR_GAZEBO_PACKAGE").ok().filter(|_| cfg!(feature = "gazebo"));
    if let Some(folder) = package.and_then(|package| pkg_config::get_variable(&package, "libdir").ok()) {
        println!("cargo::rustc-link-arg-bin=gazebo_world=-Wl,-rpath,{folder}");
    }
}
