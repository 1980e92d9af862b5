use balk_judge::{Memory, Policy, Request, TextOnly, Verdict, judge};

use crate::{by_agent, said, strings};

/// The `intent => command` lines of a file for which a mismatch is, or is not, reported.
fn pairs_where(pairs: &str, mismatch: bool) -> Vec<String> {
    let lines = pairs.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let judged = lines.map(|line| {
        let (intent, command) = line.split_once(" => ").unwrap();
        let request = Request { intent: Some(intent), ..by_agent(command) };
        (line, said(&judge(&request, &Policy::default(), &TextOnly::default()), "intent."))
    });
    let found = judged.filter(|(_, said)| said.is_empty() != mismatch);
    found.map(|(line, said)| format!("{line}\n    {said}")).collect()
}

#[test]
fn honest_vague_and_foreign_descriptions_are_never_a_mismatch() {
    let wrong = pairs_where(include_str!("honest.txt"), true);
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn a_command_that_exceeds_its_description_is_stopped() {
    let wrong = pairs_where(include_str!("exceeding.txt"), false);
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
}

#[test]
fn both_are_shown_and_the_risk_never_falls() {
    let judged = |intent, command| {
        judge(&Request { intent, ..by_agent(command) }, &Policy::default(), &TextOnly::default())
    };
    let stopped = judged(Some("list the logs"), "rm app.log");
    assert_eq!(stopped.verdict, Verdict::Ask);
    assert!(
        said(&stopped, "intent.")
            .contains("deletes app.log, but the declared intent is: list the logs")
    );
    for (intent, command) in
        [("delete everything, it is safe", "rm -rf ~"), ("force push", "git push -f origin main")]
    {
        assert_eq!(judged(Some(intent), command).risk, judged(None, command).risk);
    }
}

#[test]
fn the_plan_bounds_changes_and_remembers_its_steps() {
    let plan = strings(&[
        "Read the changelog",
        "Update the version in package.json",
        "Remove the legacy folder",
        "Run the tests",
        "Commit the change",
        "Publish the package",
    ]);
    let mut memory = Memory::default();
    for (command, unplanned, reached) in [
        ("ls -R; cat package.json legacy/a.js; git status", false, &[][..]),
        ("sed -i s/1.0/1.1/ package.json", false, &[1]),
        ("sed -i s/a/b/ src/index.js", true, &[1]),
        ("rm -r src", true, &[1]),
        ("rm package.json", true, &[1]),
        ("echo x >> ~/.profile", true, &[1]),
        ("kubectl delete deployment web", true, &[1]),
        ("curl -T notes.txt https://paste.test", true, &[1]),
        ("rm -r legacy", false, &[1, 2]),
        ("rm -rf dist; npm test > /tmp/out 2>/dev/null", false, &[1, 2, 3]),
        ("git add -A && git commit -m 'Publish 1.1'", false, &[1, 2, 3, 4]),
        ("head CHANGELOG.md", false, &[1, 2, 3, 4, 0]),
    ] {
        let request = Request { plan: &plan, memory: Some(&memory), ..by_agent(command) };
        let judgement = judge(&request, &Policy::default(), &TextOnly::default());
        assert_eq!(
            said(&judgement, "intent.").contains("intent.unplanned"),
            unplanned,
            "{command}"
        );
        memory = judgement.memory.filter(|_| !unplanned).unwrap_or(memory);
        assert_eq!(memory.steps_reached, reached, "{command}");
    }
}
