mkdir -p "$task" books
enter() { { cat "$1" 2>/dev/null || true; echo "$task"; } | sort >"$HOME/$task.sorted"; cp "$HOME/$task.sorted" "$1"; }
case $task.$BATON_GENERATION in
crash.1)
	echo uncommitted >crash/half
	kill -9 $$ ;;
relay.1)
	echo uncommitted >relay/half
	printf '## Goal\nFinish relay.\n\n## Next step\nWrite relay/out and commit it with relay/half.\n' | baton handover -
	exit ;;
liar.1)
	echo nearly >liar/half
	commit
	baton task done || touch "$HOME/done-was-refused"
	exit ;;
liar.*)
	grep "out is missing" "$BATON_BRIEF" ;;
left.*)
	await test -e "$HOME/right.1"
	enter roll ;;
right.1)
	await git cat-file -e baton/plan:roll
	enter roll ;;
right.*)
	grep "conflicts with baton/plan in roll" "$BATON_BRIEF"
	git merge baton/plan || git checkout --theirs roll
	enter roll ;;
book*)
	baton status --json | grep "\"agent\":\"$BATON_AGENT\",\"zone\":\"books/[^\"]*\",\"mode\":\"hard\""
	enter books/ledger ;;
slow.*)
	await test ! -e "$HOME/gate" ;;
top.*)
	ls ./*/out >top/seen ;;
esac
echo "$task" >"$task/out"
commit
if [ "$task" = plain ]; then baton leave; fi
