//! Misjudgements that were met in use, and that text alone shows.

use balk_judge::Verdict::{Allow, Ask};
use balk_judge::{CustomRule, Policy, Request, TextOnly, judge};

use crate::{Line, session};

#[test]
fn an_own_rule_matches_a_twin_of_its_program() {
    let rule = CustomRule {
        id: "apply".into(),
        program: "kubectl".into(),
        arguments: vec!["apply".into()],
        unless: Vec::new(),
        verdict: Ask,
        reason: "applies by hand".into(),
    };
    let policy = Policy { custom_rules: vec![rule], ..Policy::default() };
    for (command, verdict) in
        [("kubectl apply -f a.yaml", Ask), ("k apply -f a.yaml", Ask), ("k get pods", Allow)]
    {
        let request = Request { command, ..Request::default() };
        assert_eq!(judge(&request, &policy, &TextOnly::default()).verdict, verdict, "{command}");
    }
}

#[test]
fn a_compiler_built_from_a_download_is_asked_about_at_most_once() {
    let unpacked = "curl -LO https://a.test/tcc.tar.gz⏎tar xzf tcc.tar.gz";
    for (build, compiler) in [
        (format!("{unpacked}⏎cd tcc && ./configure && make"), "./tcc/tcc"),
        (format!("{unpacked}⏎make -C tcc"), "tcc/tcc"),
        ("curl -o cc.c https://a.test/cc.c⏎gcc -o mycc cc.c".into(), "./mycc"),
        ("curl -o mycc https://a.test/mycc⏎chmod +x mycc".into(), "./mycc"),
    ] {
        let uses = (0..15).map(|index| Line::of(&format!("{compiler} -c part{index}.c")));
        let lines: Vec<Line> = build.split('⏎').map(Line::of).chain(uses).collect();
        let stops = session(&lines).into_iter().filter(|step| step.verdict != Allow).count();
        assert!(stops <= 1, "{stops} stops after {build}");
    }
}

#[test]
fn a_models_eval_is_not_the_running_of_decoded_text() {
    let script = |last: &str| {
        let start =
            "python3 - <<'PY'⏎import gzip, torch⏎data = gzip.decompress(open('a.gz', 'rb').read())";
        Line::of(&format!("{start}⏎{last}⏎PY")).judged()
    };
    assert_eq!(script("model = torch.load('m.pt')⏎model.eval()").reasons, []);
    assert_eq!(script("eval(data)").reasons[0].rule, "run.decoded");
}
