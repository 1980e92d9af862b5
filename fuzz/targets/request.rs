//! What agents and shells send to `balk hook`.

#![no_main]

use balk_judge::agent::{Action, Agent};
use balk_judge::{Policy, Request, TextOnly, judge};
use balk_shells::init::Submission;
use balk_shells::text;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let _ = Submission::read(&text::decode(bytes));
    for call in Agent::ALL.iter().filter_map(|agent| agent.decode(bytes).ok()) {
        if let Action::Edit(edits) = &call.action {
            let (intent, agent) = (call.intent.as_deref(), true);
            let request = Request { edits, intent, agent, ..Request::default() };
            judge(&request, &Policy::default(), &TextOnly { cwd: call.cwd.as_deref() });
        }
    }
});
