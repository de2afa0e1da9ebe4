use super::*;
use crate::core::parameters::Value;

fn read_as(node: &str, text: &str) -> Result<LearnerSettings, String> {
    let values = sources::select::<LearnerSettings>(&file::parse_sections(text)?, Some(node))?;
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
fn a_slip_of_typing_is_refused_by_name_and_its_clean_form_is_read() {
    for (slipped, clean, named) in [
        ("actions: {forward: {linear_x:0.05}}", "actions: {forward: {linear_x: 0.05}}", "space after its colon"),
        ("actions.forward:\n      linear_x:0.05", "actions.forward:\n      linear_x: 0.05", "space after its colon"),
        ("seed:1", "seed: 1", "line 3 lacks a space after its colon"),
        ("seed:1\n    discount: 0.5", "seed: 1\n    discount: 0.5", "line 3 lacks a space after its colon"),
        ("actions.forward: {linear_x: 0,15}", "actions.forward: {linear_x: 0.15}", "decimal comma"),
        ("discount: 0,9", "discount: 0.9", "decimal comma"),
        ("discont:", "discount: 0.9", "did you mean \"discount\"?"),
        ("discount:", "discount: 0.9", "\"discount\" has no value"),
        ("actions.names: ~", "actions.names: [left, right]", "\"actions.names\" has no value"),
        ("step:\n\t  duration: 1", "step:\n      duration: 1", "line 4 is indented with a tab"),
        ("seed:\u{a0}1", "seed: 1 # one\u{a0}only", "line 3 has a no-break space"),
        ("step:\n    \u{a0} duration: 1", "step:\n      duration: 1", "line 4 has a no-break space"),
    ] {
        let problem = from_text::<LearnerSettings>(&section("/**", slipped)).unwrap_err();
        assert!(problem.contains(named), "{slipped}: {problem}");
        assert_ne!(from_text::<LearnerSettings>(&section("/**", clean)).unwrap(), LearnerSettings::default());
    }
    let watchdog = |body| from_text::<WatchdogSettings>(&section("/**", body));
    assert!(watchdog("{use_sim_time: false, scan_topic:scan}").unwrap_err().contains("space after its colon"));
    assert_eq!(watchdog("{use_sim_time: false, scan_topic: scan}").unwrap().scan_topic, "scan");
}

#[test]
fn commented_out_groups_and_other_packages_sections_are_no_fault() {
    let text = [
        section("/**", "seed: 4\n    step:\n      # duration: 1\n    goal:\n    actions:\n      back:\n    reset: {}"),
        section("learner", "# seed: 5"),
        section("amcl", "{scan_topic: scan, map_topic: , set_initial_pose:true}"),
        section("visuomotor_camera", "{video_device: /dev/video0, use_sim_time: false}"),
        "referee:\n".into(),
    ];
    assert_eq!(from_text::<LearnerSettings>(&text.concat()).unwrap().control.agent.seed, 4);
    assert_eq!(from_text::<WatchdogSettings>(&text.concat()).unwrap(), WatchdogSettings::default());
}

#[test]
fn an_explicit_key_wins_over_a_merge_and_an_earlier_merge_over_a_later() {
    let right = |body: &str| {
        let anchors = "actions.left: &left {angular_z: 0.5}\n    actions.forward: &on {linear_x: 0.1, angular_z: 0.1}";
        let settings = from_text::<LearnerSettings>(&section("/**", &format!("{anchors}\n    actions.right: {body}")));
        let velocity = settings.unwrap().control.agent.actions.iter().last().unwrap().1.velocity;
        (velocity.linear_x, velocity.angular_z)
    };
    assert_eq!(right("{angular_z: -0.5, <<: *on}"), (0.1, -0.5));
    assert_eq!(right("{<<: *on, angular_z: -0.5}"), (0.1, -0.5));
    assert_eq!(right("{<<: [*left, *on]}"), (0.1, 0.5));
}

#[test]
fn a_section_headed_with_the_packages_name_is_refused_unless_the_node_has_that_name() {
    for heading in ["visuomotor", "/**/visuomotor", "visuomotor_learner", "learner_node", "/visuomotor/learner"] {
        let text = section("/**", "seed: 1") + &section(heading, "discount: 0.5");
        assert!(read_as("/learner", &text).unwrap_err().contains("`/**/learner:`, or `/**:`"), "{heading}");
    }
    assert_eq!(read_as("/visuomotor", &section("visuomotor", "seed: 2")).unwrap().control.agent.seed, 2);
    assert!(from_text::<WatchdogSettings>(&section("visuomotor", "scan_topic: scan")).is_err());
}

#[test]
fn a_value_on_the_command_line_is_read_as_typed() {
    for text in ["runs/hall #2", "&more runs", "7 #2", "[old] hall", "~"] {
        assert_eq!(parse_value(text), Value::Text(text.into()));
    }
    assert_eq!((parse_value("7"), parse_value("'7'")), (Value::Integer(7), Value::Text("7".into())));
    for (name, text, named) in [("discount", "0,9", "decimal comma"), ("actions.left", "{angular_z:1}", "colon")] {
        let mut sources = Sources::default();
        sources.add_value(name, text);
        assert!(sources.laid_over(&LearnerSettings::default()).unwrap_err().to_string().contains(named));
    }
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
    let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/config")).unwrap();
    let mut files = Vec::from_iter(files.map(|file| file.unwrap().path()));
    files.retain(|file| file.extension().unwrap() == "yaml");
    assert!(files.len() > 2);
    for file in files {
        let text = std::fs::read_to_string(file).unwrap();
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
