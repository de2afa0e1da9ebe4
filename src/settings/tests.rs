use super::*;

fn read_as(node: &str, text: &str) -> Result<LearnerSettings, String> {
    let values = select::<LearnerSettings>(&file::parse_sections(text)?, Some(node))?;
    LearnerSettings::default().updated(values).map_err(|error| error.to_string())
}

fn section(heading: &str, body: &str) -> String {
    format!("{heading}:\n  ros__parameters:\n    {body}\n")
}

#[test]
fn every_way_of_heading_a_section_reaches_the_node_and_the_offline_commands() {
    let nested = "robot:\n  learner:\n    ros__parameters:\n      seed: 7\n".to_owned();
    let headings =
        ["/**", "/**/learner", "/*/learner", "/robot/learner", "robot/learner", "/robot/*", "/robot/**", "learner"];
    for text in headings.map(|heading| section(heading, "seed: 7")).iter().chain([&nested]) {
        let node = read_as("/robot/learner", text).unwrap();
        assert_eq!(node.control.agent.seed, 7, "{text}");
        assert_eq!(from_text::<LearnerSettings>(text).unwrap(), node, "{text}");
    }
}

#[test]
fn repeated_headings_add_up_and_the_more_exact_one_wins() {
    let text = [
        section("/**/learner", "seed: 2"),
        section("/**", "{seed: 1, step: {duration: 1}, autostart: True}"),
        section("/**", "step.settle: 1.0e-1"),
        section("/other/learner", "seed: 3"),
        section("turtlebot3_node", "wheels: [0, 0.5]"),
    ];
    let agent =
        read_as("/robot/learner", &format!("\u{feff}{}", text.concat().replace('\n', "\r\n"))).unwrap().control.agent;
    assert_eq!((agent.seed, agent.step.duration, agent.step.settle, agent.autostart), (2, 1.0, 0.1, true));
}

#[test]
fn a_wildcard_section_may_hold_other_programs_names_but_no_misspelt_one() {
    let shared = section("/**", "{goal.x: 1, actions.left.angular_z: 1, use_sim_time: true}");
    assert!(from_text::<LearnerSettings>(&shared).unwrap().use_sim_time);
    assert_eq!(from_text::<RefereeSettings>(&shared).unwrap().goal.x, 1.0);
    assert!(from_text::<LearnerSettings>(&section("/**", "discont: 0.9")).unwrap_err().contains("\"discount\"?"));
    assert!(from_text::<LearnerSettings>(&section("learner", "goal.x: 1")).unwrap_err().contains("goal.x"));
}

#[test]
fn a_file_that_would_be_ignored_is_refused_with_the_reason() {
    let problem = |text: &str| read_as("/learner", text).unwrap_err();
    assert!(problem(&(section("/**", "seed: 1") + &section("lerner", "seed: 2"))).contains("\"lerner\""));
    assert!(problem(&section("/robot/learner", "seed: 2")).contains("not for the node /learner"));
    assert!(problem("seed: 2").contains("ros__parameters"));
    assert!(problem("/**:\n  ros_parameters:\n    seed: 2").contains("ros_parameters"));
    assert!(problem("/**:\n  ros__parameters: [1,\n").contains("line"));
    assert!(problem(&section("/**", "image_topics: [{a: 1}]")).contains("plain values"));
    let two_robots = section("/a/learner", "seed: 1") + &section("/b/learner", "seed: 2");
    assert!(from_text::<LearnerSettings>(&two_robots).unwrap_err().contains("/a/learner, /b/learner"));
}

#[test]
fn an_action_beyond_the_speed_limits_is_refused_until_they_are_raised() {
    let read = |body| from_text::<LearnerSettings>(&section("/**", body));
    assert!(read("actions.forward.linear_x: 0.3").unwrap_err().contains("limits.linear"));
    assert!(read("actions.forward: {linear_x: 0.2, linear_y: 0.2}").is_err());
    assert!(read("actions.left.angular_z: -1.6").unwrap_err().contains("limits.angular"));
    read("{actions.forward.linear_x: 0.3, limits.linear: 0.3}").unwrap();
}

#[test]
fn lists_as_launch_files_write_them_are_read() {
    let text = section("/**", "image_topics: !!python/tuple\n    - front\n    - rear");
    assert_eq!(from_text::<LearnerSettings>(&text).unwrap().control.agent.image_topics, ["front", "rear"]);
}

#[test]
fn every_shipped_file_is_read_by_every_program() {
    let files: Vec<_> = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config")).unwrap().collect();
    assert!(files.len() > 2);
    for file in files {
        let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
        from_text::<LearnerSettings>(&text).unwrap();
        from_text::<RefereeSettings>(&text).unwrap();
        from_text::<WatchdogSettings>(&text).unwrap();
        from_text::<SimulatorSettings>(&text).unwrap();
        from_text::<GazeboSettings>(&text).unwrap();
    }
}

#[test]
fn the_reference_page_is_up_to_date() {
    let page = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/docs/parameters.md")).unwrap();
    assert!(page == reference_page(), "run: visuomotor parameters > docs/parameters.md");
}
