#!/bin/sh
# Makes format1.tar.gz, with a baton built from ba1b583 as the only argument.
# The archive stands for what users have stored, so it is never made again with a later one.
set -eu
out=$(cd "$(dirname "$0")" && pwd)/format1.tar.gz top=/tmp/format1
mkdir $top $top/bin $top/repo
cp "$1" $top/bin/baton
export HOME=$top PATH=$top/bin:/usr/bin:/bin GIT_CONFIG_NOSYSTEM=1
unset XDG_CONFIG_HOME
cd $top/repo
git init -q -b main --template=
git config user.name Test
git config user.email test@example.com
mkdir src
echo 'package src' >src/a.go
git add -A
git commit -qm First
mkdir -m 700 .git/baton
echo '{"host":"format1","key":"bWFkZSB1cCBmb3IgYSB0ZXN0"}' >.git/baton/identity.json
baton init --client claude >/dev/null

# The hooks take timeout for their client.
timeout 60 sh -s <<'END' >/dev/null
echo '{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"Log in to postgres://app:opensesame@db"}' | baton hook claude
echo '{"hook_event_name":"PreToolUse","session_id":"s","tool_name":"Bash","tool_input":{"command":"git add -A"}}' | baton hook claude
END
baton worktree new auth >/dev/null
(
	cd .agent/worktrees/auth
	eval "$(baton join auth)"
	baton claim src/ --hard --why "moving to OAuth"
	baton checkpoint --decision "Tokens are opaque" --why "they rotate"
	echo staged >src/a.go
	git add -A
	printf 'work\r\n' >src/new.txt
	printf '## Constraints\n- Keep the old cookie\n## Next step\nFinish the form\n' | baton handover - --later
) >/dev/null
baton send auth "Before the snapshot" >/dev/null
baton shutdown >/dev/null
baton send auth --request "After the snapshot" >/dev/null
baton task add "Write the release notes" >/dev/null
baton join api --read-only --json | sed 's/.*"session":"\([^"]*\)".*/\1/' >.git/api.token
kill -9 "$(baton status --json | sed 's/.*"broker":{"pid":\([0-9]*\).*/\1/')"

rm -f .git/baton/broker.log .git/baton/broker.sock
tar --owner=0 --group=0 --numeric-owner -czf "$out" .
rm -rf $top
