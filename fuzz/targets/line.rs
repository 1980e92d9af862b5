//! The parsers, and all that reads their tree. The first byte chooses the shell and the sender.

#![no_main]

use balk_judge::{Policy, Request, TextOnly, judge};
use balk_shells::{Dialect, text};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((choice, line)) = bytes.split_first() else { return };
    let dialect = Dialect::ALL[usize::from(choice % 4)];
    let (command, agent) = (&*text::decode(line), choice & 4 != 0);
    let mut policy = Policy::default();
    if choice & 8 != 0 {
        policy.scope.hosts = Some(vec!["*.example.com".into(), "203.0.113.0/24".into()]);
        policy.scope.paths = Some(vec!["/tmp/*".into()]);
    }
    let intent = command.split_once('#').map(|(_, comment)| comment);
    let request = Request { command, dialect, agent, intent, ..Request::default() };
    assert!((0.0..=1.0).contains(&judge(&request, &policy, &TextOnly::default()).risk));
    assert!(!text::visible(command).contains(char::is_control));
    balk_ledger::redact::redact(command);
});
