use balk_judge::agent::{Action, Agent, Change, Edit};
use serde_json::json;

/// A request of each agent, in the shape that it sends.
const REQUESTS: [(Agent, &str, bool); 6] = [
    (
        Agent::Claude,
        r#"{"session_id":"s","cwd":"/p","permission_mode":"default","tool_name":"Bash","tool_input":{"command":"ls"}}"#,
        true,
    ),
    (
        Agent::Codex,
        r#"{"session_id":"s","cwd":"/p","transcript_path":null,"tool_name":"Bash","tool_input":{"command":"ls"}}"#,
        false,
    ),
    (
        Agent::Cursor,
        r#"{"conversation_id":"s","cursor_version":"2","workspace_roots":["/p"],"command":"ls","cwd":""}"#,
        true,
    ),
    (
        Agent::Gemini,
        r#"{"session_id":"s","cwd":"/","tool_name":"run_shell_command","tool_input":{"command":"ls","dir_path":"/p"}}"#,
        false,
    ),
    (
        Agent::Copilot,
        r#"{"sessionId":"s","cwd":"/p","toolName":"bash","toolArgs":{"command":"ls"}}"#,
        true,
    ),
    (
        Agent::Copilot,
        r#"{"sessionId":"s","cwd":"/p","toolName":"bash","toolArgs":"{\"command\":\"ls\"}"}"#,
        true,
    ),
];

#[test]
fn each_agents_request_is_read() {
    for (agent, request, can_ask) in REQUESTS {
        let call = agent.decode(format!("\u{feff}\r\n{request}\r\n").as_bytes()).unwrap();
        assert_eq!((call.session.as_str(), call.cwd.as_deref()), ("s", Some("/p")));
        assert_eq!((call.action, call.can_ask), (Action::Run("ls".into()), can_ask), "{request}");
    }
}

#[test]
fn a_malformed_request_is_an_error() {
    let deep = "[".repeat(100_000);
    for request in [
        "",
        "null",
        "[]",
        "{}",
        "7",
        r#"{"tool_name":"Bash"}"#,
        &deep,
        r#"{"tool_name":"Bash","tool_input":{"command":["ls"]}}"#,
        r#"{"toolName":"bash","toolArgs":"ls"}"#,
        r#"{"tool_name":"Write","tool_input":{}}"#,
    ] {
        assert!(
            Agent::ALL.iter().all(|agent| agent.decode(request.as_bytes()).is_err()),
            "{request}"
        );
    }
}

#[test]
fn damaged_requests_never_panic() {
    let mut random = fastrand::Rng::with_seed(6);
    for _ in 0..5000 {
        let mut bytes = REQUESTS[random.usize(..REQUESTS.len())].1.as_bytes().to_vec();
        let at = random.usize(..bytes.len());
        bytes.splice(at..bytes.len().min(at + random.usize(..9)), [random.u8(..)]);
        for call in Agent::ALL.iter().flat_map(|agent| agent.decode(&bytes)) {
            assert!(!matches!(call.action, Action::Edit(_)));
        }
    }
}

#[test]
fn a_patch_is_read_file_by_file() {
    let patch = "*** Begin Patch\r\n*** Add File: a b\n+one\n*** Update File: c\n@@ fn\n same\n-é\n+new\né\n\
                 *** Update File: d\n*** Move to: e\n*** Delete File: f\n*** End Patch";
    let request = json!({"tool_name": "apply_patch", "tool_input": {"command": patch}});
    let swaps = vec![Default::default(), ("same\né\n\n".into(), "same\nnew\n\n".into())];
    let edits = [
        ("a b", Change::Replace("one\n".into())),
        ("c", Change::Swap(swaps)),
        ("d", Change::Delete),
        ("e", Change::Replace(String::new())),
        ("f", Change::Delete),
    ];
    let edits = edits.map(|(path, change)| Edit { path: path.into(), change }).to_vec();
    assert_eq!(
        Agent::Codex.decode(request.to_string().as_bytes()).unwrap().action,
        Action::Edit(edits)
    );
}
