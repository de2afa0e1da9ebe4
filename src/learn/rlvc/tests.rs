use rand::RngExt;

use super::*;
use crate::core::ActionId;
use crate::vision::Features;

const WIDTH: usize = 32;
const STATES: usize = 6;
const DISCOUNT: f64 = 0.9;

/// A state's landmark among three descriptors of clutter, which come from a stock that all states share.
fn view(state: usize, rng: &mut ChaCha8Rng) -> Features {
    let descriptor = |seed: usize| ChaCha8Rng::seed_from_u64(seed as u64).random::<[u8; WIDTH]>();
    let clutter = [(); 3].map(|()| descriptor(rng.random_range(100..400)));
    Features::from_rows(WIDTH, [descriptor(state)].iter().chain(&clutter).flatten().copied().collect())
}

/// Random steps of `rule`, which gives the reward and the next state of a state and an action.
fn explore(
    experience: &mut Experience,
    steps: usize,
    mut rule: impl FnMut(usize, usize, &mut ChaCha8Rng) -> (f64, Option<usize>),
) {
    let rng = &mut ChaCha8Rng::seed_from_u64(experience.frame_count() as u64);
    for _ in 0..steps {
        let (state, action) = (rng.random_range(0..STATES), rng.random_range(0..2));
        let (reward, next) = rule(state, action, rng);
        let frame = experience.add_frame(Arc::new(view(state, rng)));
        let next = next.map(|next| experience.add_frame(Arc::new(view(next, rng))));
        experience.add(Interaction { frame, action: ActionId(action), reward, next, demonstrated: false });
    }
}

/// Action 1 goes right, and out of the last state for a reward of 10. Action 0 goes left.
fn corridor(state: usize, action: usize, _: &mut ChaCha8Rng) -> (f64, Option<usize>) {
    match (action, state + 1) {
        (0, _) => (0.0, Some(state.saturating_sub(1))),
        (_, STATES) => (10.0, None),
        (_, next) => (0.0, Some(next)),
    }
}

fn explored(steps: usize, rule: impl FnMut(usize, usize, &mut ChaCha8Rng) -> (f64, Option<usize>)) -> Experience {
    let mut experience = Experience::new(2, WIDTH);
    explore(&mut experience, steps, rule);
    experience
}

fn learned(settings: &RlvcSettings, experience: &Experience) -> RlvcPolicy {
    Rlvc::new(settings, DISCOUNT, 0).learn(experience, &mut |_| {}).unwrap()
}

fn assert_solves_the_corridor(policy: &RlvcPolicy) {
    let optimal = |state: usize| 10.0 * DISCOUNT.powi((STATES - 1 - state) as i32);
    for state in 0..STATES {
        let values = policy.assess(&view(state, &mut ChaCha8Rng::seed_from_u64(99))).values;
        let expected = [DISCOUNT * optimal(state.saturating_sub(1)), optimal(state)];
        assert!(values.iter().zip(expected).all(|(value, expected)| (value - expected).abs() < 1e-3), "{values:?}");
    }
}

#[test]
fn both_rules_recover_the_optimal_q_function_with_one_class_for_each_state() {
    for &rule in SplitRule::ALL {
        let policy = learned(&RlvcSettings { rule, ..RlvcSettings::default() }, &explored(600, corridor));
        assert_solves_the_corridor(&policy);
        assert_eq!(policy.classes().len(), STATES, "{rule}");
    }
}

#[test]
fn rewards_that_no_feature_explains_seldom_split_a_class() {
    for &rule in SplitRule::ALL {
        let split = (0..20).filter(|&seed| {
            let experience = explored(300 + seed, |_, _, rng| (rng.random::<f64>() * seed as f64, None));
            let settings = RlvcSettings { rule, prune: false, ..RlvcSettings::default() };
            learned(&settings, &experience).test_count() > 0
        });
        assert!(split.count() <= 5, "{rule}");
    }
}

#[test]
fn refining_carries_on_from_the_tree_that_it_has() {
    let mut experience = explored(400, corridor);
    let mut learner = Rlvc::new(&RlvcSettings::default(), DISCOUNT, 0);
    learner.learn(&experience, &mut |_| {}).unwrap();
    explore(&mut experience, 100, corridor);
    let mut iterations = 0;
    assert_solves_the_corridor(&learner.learn(&experience, &mut |_| iterations += 1).unwrap());
    assert_eq!(iterations, 1);
}

#[test]
fn pruning_merges_states_that_act_alike_and_changes_no_decision() {
    let experience = explored(900, |state, action, _| (f64::from(state / 3 == action) + state as f64 / 500.0, None));
    let [whole, pruned] =
        [false, true].map(|prune| learned(&RlvcSettings { prune, ..Default::default() }, &experience));
    assert_eq!((whole.classes().len(), pruned.classes().len()), (STATES, 2));
    assert!(experience.frames().all(|frame| whole.assess(&frame).best() == pruned.assess(&frame).best()));
}

#[test]
fn an_untried_action_is_not_the_favourite_where_rewards_are_negative() {
    let mut experience = Experience::new(2, WIDTH);
    let frame = experience.add_frame(Arc::new(Features::from_rows(WIDTH, vec![7; WIDTH])));
    experience.add(Interaction { frame, action: ActionId(1), reward: -5.0, next: None, demonstrated: false });
    let policy = learned(&RlvcSettings::default(), &experience);
    for features in [&*experience.frame(frame), &Features::from_rows(WIDTH, Vec::new())] {
        assert_eq!(policy.assess(features).best(), ActionId(1));
    }
}

#[test]
fn the_number_of_threads_does_not_change_the_policy() {
    let experience = explored(400, |state, action, rng| (rng.random::<f64>() + (state * action) as f64, Some(state)));
    let [one, three] = [1, 3].map(|threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| learned(&RlvcSettings::default(), &experience))
    });
    assert_eq!(one, three);
}

#[test]
fn a_policy_that_is_not_a_tree_or_does_not_fit_is_invalid() {
    let policy = learned(&RlvcSettings::default(), &explored(300, corridor));
    assert!(policy.is_valid(2, WIDTH) && !policy.is_valid(3, WIDTH) && !policy.is_valid(2, WIDTH + 1));
    let test = |present, absent| Node::Test { feature: vec![0; WIDTH], present, absent };
    let leaf = |class| Node::Leaf { class };
    for nodes in
        [vec![], vec![leaf(99)], vec![test(0, 1), leaf(0)], vec![test(1, 1), leaf(0)], vec![test(1, 2), leaf(0)]]
    {
        assert!(!RlvcPolicy { nodes, ..policy.clone() }.is_valid(2, WIDTH));
    }
}
