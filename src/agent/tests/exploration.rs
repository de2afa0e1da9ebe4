use super::super::exploration::Explorer;
use super::super::{AgentSettings, Mode, Progress, Sight, Strategy};
use crate::core::Outcome;
use crate::learn::Assessment;

fn seeing(assessment: &Assessment) -> Sight<()> {
    Sight { assessment: Some(assessment.clone()), ..Sight::of(()) }
}

fn favouring(action: usize) -> Assessment {
    Assessment { values: (0..3).map(|index| f64::from(index == action)).collect(), ..Assessment::default() }
}

/// How often each action begins one of 1,000 episodes of a new run.
fn first_actions(strategy: Strategy, assessment: &Assessment) -> [usize; 3] {
    let (mut settings, mut explorer, mut counts) = (AgentSettings::default(), Explorer::new(0, 0), [0; 3]);
    settings.exploration.strategy = strategy;
    for _ in 0..1000 {
        counts[explorer.choose(&settings, &seeing(assessment), Progress::default()).action.0] += 1;
        explorer.end_episode();
    }
    counts
}

fn acting(wanted: &[usize]) -> Vec<usize> {
    let (settings, mut explorer) = (AgentSettings { mode: Mode::Act, ..AgentSettings::default() }, Explorer::new(0, 0));
    wanted
        .iter()
        .map(|&wanted| explorer.choose(&settings, &seeing(&favouring(wanted)), Progress::default()).action.0)
        .collect()
}

#[test]
fn random_actions_grow_rarer_as_interactions_are_stored() {
    let settings = AgentSettings::default();
    let explored = |interactions| {
        let (mut explorer, progress) =
            (Explorer::new(0, interactions), Progress { interactions, successes: 99, ..Progress::default() });
        (0..1000).filter(|_| explorer.choose(&settings, &seeing(&favouring(0)), progress).explored).count()
    };
    assert_eq!(explored(0), 1000);
    assert!((550..650).contains(&explored(2000)));
    assert!((150..250).contains(&explored(100_000)));
}

#[test]
fn directed_exploration_gives_way_to_practice_as_the_robot_itself_succeeds() {
    let untried = Assessment { tries: Some(vec![5.0, 5.0, 0.0]), familiarity: Some(1.0), ..favouring(0) };
    let explored = |reward, terminated, demonstrated| {
        let (settings, mut explorer, mut progress) =
            (AgentSettings::default(), Explorer::new(0, 0), Progress::default());
        (0..12).for_each(|_| progress.count(Outcome::of(reward, terminated), demonstrated));
        (0..1000).filter(|_| explorer.choose(&settings, &seeing(&untried), progress).explored).count()
    };
    assert!((150..250).contains(&explored(100.0, true, false)));
    for others in [explored(-20.0, true, false), explored(1.0, false, false), explored(100.0, true, true)] {
        assert!(others > 950);
    }
}

#[test]
fn directed_exploration_tries_the_untried_and_then_follows_the_values() {
    let with = |tries: [f64; 3]| Assessment { tries: Some(tries.into()), familiarity: Some(1.0), ..favouring(1) };
    assert!(first_actions(Strategy::Directed, &with([5.0, 5.0, 0.0]))[2] > 850);
    assert!(first_actions(Strategy::Directed, &with([5.0; 3]))[1] > 850);
    assert!(first_actions(Strategy::Directed, &with([0.0; 3])).iter().all(|&count| count > 250));
    assert!((200..300).contains(&first_actions(Strategy::EpsilonGreedy, &with([5.0, 5.0, 0.0]))[2]));
}

#[test]
fn with_counts_alone_the_least_tried_action_is_drawn_most() {
    let counted = Assessment { tries: Some(vec![99.0, 99.0, 0.0]), ..favouring(1) };
    assert!((700..840).contains(&first_actions(Strategy::Directed, &counted)[2]));
}

#[test]
fn a_policy_that_dithers_is_broken_out() {
    assert_eq!(acting(&[1, 2, 1, 2]), [1, 2, 1, 0]);
    assert_eq!(acting(&[1, 1, 2, 2, 1, 1, 2]), [1, 1, 2, 2, 1, 1, 0]);
    assert_eq!(acting(&[1, 2, 0, 1, 2, 1]), [1, 2, 0, 1, 2, 1], "turns between steps forward are only steering");
}

/// The actions of 1,000 steps of one episode.
fn episode(mode: Mode, sight: &Sight<()>) -> Vec<usize> {
    let (settings, mut explorer) = (AgentSettings { mode, ..AgentSettings::default() }, Explorer::new(0, 0));
    (0..1000).map(|_| explorer.choose(&settings, sight, Progress::default()).action.0).collect()
}

fn by_cues(values: [f64; 3], novelty: [f64; 3]) -> Sight<()> {
    seeing(&Assessment { values: values.into(), by_cues: 1.0, novelty: novelty.into(), ..Assessment::default() })
}

#[test]
fn a_robot_that_knows_nothing_explores_in_runs_that_end_when_it_is_stuck() {
    let free = episode(Mode::Learn, &Sight::of(()));
    assert!(free.chunk_by(|a, b| a == b).count() < 200);
    let stuck = episode(Mode::Learn, &Sight { unchanged: true, ..Sight::of(()) });
    assert!(stuck.contains(&0) && !stuck.windows(2).any(|pair| pair == [0, 0]));
}

#[test]
fn excursions_go_towards_what_is_new_unless_that_is_known_to_be_costly() {
    let rights =
        |values| episode(Mode::Learn, &by_cues(values, [0.0, 0.0, 1.0])).iter().filter(|&&action| action == 2).count();
    assert!(rights([0.0; 3]) > 600);
    assert!(rights([0.0, 0.0, -20.0]) < 150);
}

#[test]
fn a_policy_that_goes_by_cues_does_not_keep_pushing_at_a_wall() {
    let pushing = Sight { unchanged: true, ..by_cues([1.0, 0.5, 0.0], [0.0; 3]) };
    assert_eq!(episode(Mode::Act, &pushing)[..4], [0, 1, 0, 1]);
    assert_eq!(episode(Mode::Act, &Sight { unchanged: true, ..seeing(&favouring(0)) })[..4], [0; 4]);
}

#[test]
fn the_schedule_waits_until_there_is_something_to_practise() {
    let explored = |first_reward| {
        let (mut progress, mut explorer) = (Progress::default(), Explorer::new(0, 0));
        (0..5000)
            .for_each(|step| progress.count(Outcome::of(if step == 0 { first_reward } else { -1.0 }, false), false));
        (0..1000)
            .filter(|_| explorer.choose(&AgentSettings::default(), &seeing(&favouring(0)), progress).explored)
            .count()
    };
    assert_eq!(explored(-1.0), 1000);
    assert!(explored(5.0) < 250);
}
