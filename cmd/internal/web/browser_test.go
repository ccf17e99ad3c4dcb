//go:build e2e

package web_test

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

var screenshots = flag.String("screenshots", "", "save pictures of the page in this folder")

// tab is the page, open in headless Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
}

func openPage(t *testing.T, r *batontest.Repo) tab {
	address := startPage(t, r).String()
	browser, err := exec.LookPath("chromium")
	require.NoError(t, err, "this test needs Chromium on the PATH")
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(browser), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WSURLReadTimeout(batontest.Timeout))
	ctx, cancel := context.WithTimeout(context.Background(), 3*batontest.Timeout)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	page := tab{t, ctx}
	page.do(chromedp.EmulateViewport(1280, 800), chromedp.Navigate(address))
	page.awaitText("#link", "live")
	return page
}

func (p tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	require.NoError(p.t, chromedp.Do(p.ctx, steps...))
}

func evaluate[Value any](p tab, format string, args ...any) Value {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[Value](fmt.Sprintf(format, args...)))
	require.NoError(p.t, err)
	return value
}

func (p tab) awaitText(selector, want string) {
	p.t.Helper()
	var text string
	shown := batontest.Eventually(func() bool {
		text = evaluate[string](p, `document.querySelector(%q)?.textContent ?? ""`, selector)
		return strings.Contains(text, want)
	})
	require.True(p.t, shown, "%s never showed %q, but:\n%s\n%s", selector, want, text, evaluate[string](p, "banners.textContent"))
}

// press uses a button from the keyboard, as soon as it is there.
func (p tab) press(label string) {
	p.t.Helper()
	require.True(p.t, batontest.Eventually(func() bool {
		return evaluate[bool](p, `{ const b = [...document.querySelectorAll("button")].find(b => b.ariaLabel === %q); b?.focus(); b === document.activeElement }`, label)
	}), "there is no button %q", label)
	p.do(chromedp.KeyEvent("\r"))
}

// look checks that the page fits a window, and saves its picture if that was asked for.
func (p tab) look(name, scheme string, width int64) {
	p.t.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	require.NoError(p.t, err)
	p.do(chromedp.EmulateViewport(width, 800))
	assert.LessOrEqual(p.t, evaluate[int64](p, "document.documentElement.scrollWidth"), width, name)
	assert.Empty(p.t, evaluate[[]string](p, `[...document.querySelectorAll(".panel, .pane")].filter(e => e.scrollWidth > e.clientWidth).map(e => e.textContent)`), name)
	if *screenshots != "" {
		picture, err := chromedp.Run(p.ctx, chromedp.FullScreenshot(100))
		require.NoError(p.t, err)
		require.NoError(p.t, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o644))
	}
}

func TestPageIsLiveAndShowsTextAsText(t *testing.T) {
	r := batontest.NewRepo(t)
	page := openPage(t, r)
	page.awaitText("#agents", "No agent has joined yet")
	page.awaitText("#radar", "No two worktrees")
	page.look("empty", "light", 1280)
	evaluate[bool](page, "window.unreloaded = true")

	const markup = `<script>window.ran = true</script><img src=x onerror="window.ran = true">`
	const fileName = `<script>window.ran = true<b>.txt`
	auth := r.As(r.Join("auth"))
	auth.Baton("claim", fileName, "--hard", "--why", markup)
	auth.Baton("send", "operator", "--request", markup+strings.Repeat("w", 300))
	page.awaitText("#claims", fileName)
	for _, region := range []string{"#claims", "#mail", "#journal"} {
		page.awaitText(region, markup)
	}
	page.look("long-words", "light", 360)
	assert.Equal(t, 2, r.Run("join", "<script>").Code, "a name cannot hold markup at all")

	page.do(chromedp.KeyEvent("m"), chromedp.KeyEvent("from the page"), chromedp.Click(chromedp.CSS("#compose .primary")))
	assert.Contains(t, auth.Baton("inbox", "--wait", "1m"), "from the page")
	page.awaitText("#sent", "to auth")

	page.press("Reply to m1")
	page.do(chromedp.KeyEvent("yes"))
	page.press("Send")
	r.Await("the reply to close the request", func() bool { return r.Status().OperatorUnread == 0 })

	page.press("Release auth's " + fileName)
	page.awaitText("#dialog", fileName)
	page.press("Release")
	page.awaitText("#claims", "Nothing is claimed")
	assert.Empty(t, r.Status().Claims)

	auth.Input("# Note\n\n## Next step\nRemove `"+markup+"` from README.md.\n").Baton("handover", "-", "--later")
	page.awaitText("#handovers", markup)
	for _, button := range []string{"Brief for auth", "Notes of auth, generation 1"} {
		page.press(button)
		page.awaitText("#dialog", markup)
		page.press("Close")
	}
	assert.True(t, evaluate[bool](page, `unreloaded && !window.ran && !document.querySelector("main :is(script, img), dialog :is(script, img)")`))
}

func TestOperatorResumesStopsAndSwitchesAnAgent(t *testing.T) {
	r := batontest.NewRepo(t)
	r.Configure("[launcher.waits]\ncommand = [\"sleep\", \"300\"]\n[launcher.also]\ncommand = [\"sleep\", \"301\"]\n")
	var tree proto.NewWorktreeReply
	r.JSON(&tree, "worktree", "new", "auth")
	r.In(tree.Path).As(r.In(tree.Path).Join("auth")).Input("## Next step\nRead README.md.\n").Baton("handover", "-", "--later")
	page := openPage(t, r)
	for generation := 2; generation <= 3; generation++ {
		page.press("Resume auth")
		page.do(chromedp.SendKeys(chromedp.CSS("#dialog select"), "waits"))
		page.press("Resume")
		page.awaitText("#agents", fmt.Sprint("generation ", generation))
		assert.Equal(t, tree.Path, r.Agent("auth").Worktree)
		page.press("Stop auth")
		page.press("Stop")
		r.Await("auth to be stopped", func() bool { return r.Agent("auth").End == proto.EndStopped })
	}
	page.press("Resume auth")
	page.press("Resume")
	page.awaitText("#agents", "generation 4")
	page.press("Switch auth")
	page.do(chromedp.SendKeys(chromedp.CSS("#dialog select"), "also"))
	page.press("Switch")
	page.awaitText("#agents", "also · generation 5")
}

func TestOperatorReviewsAndLands(t *testing.T) {
	r := batontest.NewRepo(t)
	r.Configure(`land_check = "test -f a.txt"`)
	r.Baton("run", "auth", "--worktree", "--", "sh", "-c", "echo '<b>new' >a.txt && git add -A && git commit -qm A")
	page := openPage(t, r)
	page.press("Diff of auth")
	page.awaitText("#dialog", "+<b>new")
	page.press("Close")
	page.do(chromedp.KeyEvent("n"), chromedp.KeyEvent("\r"))
	page.awaitText("#dialog", "test -f a.txt")
	page.press("Land")
	page.awaitText("#dialog", "The check passed")
	assert.FileExists(t, r.Path("a.txt"))
	page.awaitText("#needs", "Nothing needs you")
}

func TestPageShowsACrewInAnyWindow(t *testing.T) {
	r := batontest.NewRepo(t)
	r.Configure(`radar_every = "200ms"`)
	cartWith := func(total string) string {
		return "package cart\n\ntype Cart struct{}\n\nfunc (c Cart) Add() {}\n\nfunc (c Cart) Total() { " + total + " }\n"
	}
	r.Write("cart/cart.go", cartWith(""))
	r.Write("api/routes.go", "package api\n\nfunc Routes() {}\n")
	r.Commit("Open the shop")
	hire := func(name string) *batontest.Repo {
		var tree proto.NewWorktreeReply
		r.JSON(&tree, "worktree", "new", name)
		return r.In(tree.Path).As(r.In(tree.Path).Join(name))
	}
	auth, cart, tax, docs := hire("auth"), hire("cart"), hire("tax"), hire("docs")
	page := openPage(t, r)

	auth.Baton("claim", "auth/", "--hard", "--why", "moving to OAuth")
	auth.Write("auth/token.go", "package auth\n\nfunc Refresh() {}\n")
	auth.Commit("Refresh tokens")
	auth.Input("## Next step\nCall Refresh from auth/token.go when a request gets a 401.\n").Baton("handover", "-", "--later")
	auth = auth.As(auth.As("").Join("auth"))
	auth.Baton("accept", "Refresh exists; nothing calls it yet")
	docs.Baton("claim", "docs/**/*.md", "--why", "the guide")
	docs.Input("## Next step\nDescribe tax rates in README.md once tax has landed.\n").Baton("handover", "-", "--later")
	cart.Baton("claim", "cart/cart.go::Cart.Add", "--hard", "--why", "quantities")
	tax.Baton("claim", "cart/cart.go::Cart.Total", "--hard", "--why", "adding VAT")
	tax.Write("cart/cart.go", cartWith("addVAT()"))
	auth.Write("api/routes.go", "package api\n\nfunc Routes() { login() }\n")
	cart.Write("api/routes.go", "package api\n\nfunc Routes() { cart() }\n")
	page.awaitText("#radar", "would conflict")
	page.awaitText("#needs", "would conflict")

	r.Write(".git/baton/enabled", "")
	// find stands in for the client's process, which must be no shell and not this test.
	play := func(agent *batontest.Repo, prompt string, more ...string) {
		var events []string
		for _, fields := range append([]string{`"SessionStart"`, fmt.Sprintf(`"UserPromptSubmit", "prompt": %q`, prompt)}, more...) {
			events = append(events, fmt.Sprintf(`{"session_id": %q, "cwd": %[1]q, "hook_event_name": %s}`, agent.Dir, fields))
		}
		const script = `for event; do echo "$event" | baton hook claude; done; exec sleep 300`
		process := agent.Command("find", slices.Concat([]string{".", "-prune", "-exec", "sh", "-c", script, "sh"}, events, []string{";"})...)
		require.NoError(t, process.Start())
		go func() { _ = process.Wait() }()
	}
	play(auth, "Move the login to OAuth", `"PermissionRequest", "tool_name": "Bash", "tool_input": {"command": "go get golang.org/x/oauth2"}`)
	play(cart, "Add quantities and discounts to the cart")
	play(tax, "Add VAT to the total", `"Stop", "last_assistant_message": "VAT is added. I wait for your word on prices."`)
	page.awaitText("#needs", "may it run go get")
	page.awaitText("#agents", "Add VAT to the total“VAT is added.")

	waiting := cart.Command("baton", "claim", "cart/cart.go::Cart.Total", "--hard", "--wait", "5m", "--why", "discounts")
	require.NoError(t, waiting.Start())
	page.awaitText("#claims", "behind taxdiscounts")
	var asked proto.SendReply
	cart.JSON(&asked, "send", "auth", "--request", "We both changed Routes. Shall I put my line after yours?")
	auth.Baton("send", "cart", "--reply-to", string(asked.ID), "Yes. I commit mine in a minute; merge agent/auth then.")
	tax.Baton("send", "operator", "--request", "Should prices in the cart include VAT?")
	page.awaitText("#mail", "include VAT")
	page.awaitText("#radar", "cart/cart.go::Cart.Total")
	page.awaitText("#handovers", "parked")
	assert.NotContains(t, evaluate[string](page, "document.body.textContent"), r.Root, "paths are shown from the main checkout")

	background := func() string { return evaluate[string](page, "getComputedStyle(document.body).backgroundColor") }
	page.look("light", "light", 1280)
	light := background()
	page.look("dark", "dark", 1280)
	assert.NotEqual(t, light, background())
	page.look("narrow", "light", 380)
	page.press("Brief for docs")
	page.awaitText("#dialog", "Describe tax rates")
	page.look("brief", "dark", 900)

	tax.Baton("release", "--all")
	require.NoError(t, waiting.Wait())
}

func TestPageShowsTasks(t *testing.T) {
	r := batontest.NewRepo(t)
	page := openPage(t, r)
	page.awaitText("#agents", "No agent has joined yet")
	assert.True(t, evaluate[bool](page, "board.hidden"))
	r.Baton("task", "add", "Tabs or <b>spaces</b>?", "--recommend", "Tabs")
	r.Baton("task", "add", strings.Repeat("Deploy", 100))
	r.Baton("task", "block", "t2", "--why", "no password")
	page.awaitText("#tasks", "no passwordReopenopent1Tabs or <b>spaces</b>?Recommended: Tabs")
	assert.False(t, evaluate[bool](page, "board.hidden"))
	page.look("tasks", "light", 400)
	page.press("Reopen t2")
	page.press("Reopen")
	page.awaitText("#needs", "Nothing needs you")

	r.Configure("[launcher.idles]\ncommand = ['sh', '-c', 'touch x && git add x && git commit -qm X']")
	plan := r.In(r.Home).Write("shop.toml", "[[task]]\nid = 'price'\ngoal = 'Price'\ndone_when = 'expr 40 + 2; exit 3'\n"+
		"[[task]]\nid = 'cart'\ngoal = 'Cart'\nafter = ['price']\ndone_when = 'test -f cart'\n")
	r.Run("crew", plan, "--launcher", "idles", "--attempts", "1")
	page.awaitText("#needs", "$ expr 40 + 2; exit 3  exited 342")
	page.awaitText("#tasks", "waits for shop-price")
}
