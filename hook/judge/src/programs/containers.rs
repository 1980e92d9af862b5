//! Commands that run inside containers and pods. What the tools delete is in the tables.

use crate::read::invocation::{Invocation, Options};
use crate::read::value::Value;
use crate::read::{Reader, Site, file_name};
use crate::{risk, rules};

use super::{is_shell, table, tables, transfers};

const VALUED: &str = "euwvplhmHcfn --env --env-file --user --workdir --volume --mount \
    --publish --name --network --net --entrypoint --platform --label --hostname --restart \
    --memory --cpus --cap-add --device --add-host --gpus --context --host --file \
    --project-name --profile --namespace --container --kubeconfig --pid --security-opt \
    --volumes-from --log-driver --log-opt --shm-size --ulimit --tmpfs --link --index --image";

pub(super) fn read(reader: &mut Reader, cmd: &Invocation) -> Option<Value> {
    if !matches!(
        cmd.program,
        "docker" | "docker-compose" | "kubectl" | "lxc" | "incus" | "vagrant" | "heroku"
    ) {
        return None;
    }
    let (_, mut rest) = cmd.leading(VALUED);
    let mut is_compose = cmd.program == "docker-compose";
    if rest.first().is_some_and(|word| matches!(&**word, "compose" | "container")) {
        is_compose = rest[0].text == "compose";
        rest = cmd.with_args(&rest[1..]).leading(VALUED).1;
    }
    let (verb, args) = rest.split_first()?;
    let inner = cmd.with_args(args);
    let (options, rest) = inner.leading(VALUED);
    let output = match (cmd.program, &**verb) {
        _ if options.has("--help") => Value::default(),
        ("vagrant", "ssh") => transfers::run_on_host(
            reader,
            "the Vagrant machine",
            &inner.options("c").value("c")?,
            cmd.input,
        ),
        ("heroku", "run") => {
            let options = inner.options("ar --app --remote");
            let app = options.value("a --app").map_or("Heroku".into(), |app| app.text);
            transfers::run_on_host(
                reader,
                &app,
                &Value::joined(inner.leading("ar --app --remote").1, " "),
                cmd.input,
            )
        }
        ("docker", "run") if !is_compose => start(reader, cmd, &options, rest.split_first()?),
        (_, "exec" | "run") => {
            let (name, rest) = rest.split_first()?;
            let command = rest
                .iter()
                .position(|arg| arg.text == "--")
                .filter(|_| !cmd.program.starts_with("docker"))
                .map_or(rest, |at| &rest[at + 1..]);
            let namespace = cmd
                .options("n --namespace")
                .value("n --namespace")
                .filter(|_| cmd.program == "kubectl");
            let name = namespace
                .map_or(name.text.clone(), |namespace| format!("{}/{}", namespace.text, name.text));
            let folder =
                options.value("w --workdir").map_or("/app/work".into(), |folder| folder.text);
            reader.at_site(Site::Remote(name), &folder, |reader| reader.run(command, cmd.input))
        }
        _ => {
            if !super::asks_for_help(cmd) && !table::read(reader, cmd) {
                super::network::check_urls(reader, cmd);
                super::databases::guess(reader, cmd);
            }
            super::printed_secret(cmd)
        }
    };
    // A shell in a container reads its input there; piping its output on is no remote shell.
    Some(if output.taint.trail(crate::Origin::Shell).is_some() { Value::default() } else { output })
}

fn start(
    reader: &mut Reader,
    cmd: &Invocation,
    options: &Options,
    (image, command): (&Value, &[Value]),
) -> Value {
    let mut mounts = Vec::new();
    for mount in options.values("v --volume --mount") {
        let field = |keys: [&str; 3]| {
            mount.split(',').find_map(|field| keys.iter().find_map(|key| field.strip_prefix(key)))
        };
        let mut pieces = mount.split(':');
        let outside = field(["source=", "src=", "source="]).or(pieces.next()).unwrap_or_default();
        let inside =
            field(["target=", "dst=", "destination="]).or(pieces.next()).unwrap_or_default();
        let outside = match outside.starts_with(['/', '.', crate::UNKNOWN]) {
            true => reader.resolve(outside),
            false => format!("/var/lib/docker/volumes/{outside}"),
        };
        if !mount.ends_with(":ro") && !mount.contains("readonly") && inside.starts_with('/') {
            mounts.push((inside.trim_end_matches('/').to_string(), outside));
        }
    }
    let has_root = mounts.iter().any(|(_, outside)| outside == "/");
    let enters_host = command.first().is_some_and(|program| {
        matches!(file_name(program), "chroot" | "nsenter")
            || has_root && command.len() == 1 && is_shell(file_name(program))
    });
    if enters_host && (has_root || options.has("--privileged")) {
        reader.flag(
            rules::SHELL_ESCAPE,
            risk::SERIOUS,
            "enters this machine as root through a container",
        );
    }
    // A tool's own image starts that tool, unless the command names it.
    let tool =
        file_name(image).split([':', '@']).next().unwrap_or_default().trim_end_matches("-cli");
    let tool = (tables::knows(tool)
        && command.first().is_some_and(|first| first.text != tool && !is_shell(file_name(first))))
    .then(|| Value::of(tool));
    let argv: Vec<Value> =
        options.value("--entrypoint").or(tool).into_iter().chain(command.iter().cloned()).collect();
    let folder = options.value("w --workdir").map_or("/app/work".into(), |folder| folder.text);
    reader.at_site(Site::Fresh(mounts), &folder, |reader| reader.run(&argv, cmd.input))
}
