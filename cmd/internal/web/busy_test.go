//go:build e2e

package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
	"github.com/baton/baton/proto/client"
)

// busyProject has 25 agents, 300 claims and 200 messages, of which the first is an open question.
func busyProject(t *testing.T) (r *batontest.Repo, send func(agent int, request proto.SendRequest)) {
	r = batontest.NewRepo(t)
	var agents []*client.Client
	for i := range 25 {
		agents = append(agents, r.Dial(r.Join(fmt.Sprintf("agent%02d", i), "--read-only")))
		request := proto.ClaimRequest{Hard: true}
		for j := range 12 {
			request.Zones = append(request.Zones, proto.Zone(fmt.Sprintf("src/part%02d/file%02d.go", i, j)))
		}
		_, err := client.Call(t.Context(), agents[i], proto.OpClaim, request)
		require.NoError(t, err)
	}
	send = func(agent int, request proto.SendRequest) {
		_, err := client.Call(t.Context(), agents[agent], proto.OpSend, request)
		require.NoError(t, err)
	}
	send(0, proto.SendRequest{To: "operator", Request: true, Body: "Cents or decimals?"})
	for i := range 199 {
		send(1+i%24, proto.SendRequest{To: "agent00", Body: fmt.Sprint("news ", i, strings.Repeat(" and so on", i%5*20))})
	}
	return r, send
}

func TestNeedsComeFirstOnABusyPage(t *testing.T) {
	r, send := busyProject(t)
	page := openPage(t, r)
	page.awaitText("#mail .row", "Cents or decimals?")
	assert.Contains(t, evaluate[string](page, "document.title"), "(1)")
	assert.Positive(t, evaluate[int](page, `document.querySelectorAll("#mail details:not([open])").length`))
	page.look("busy", "light", 1280)
	page.look("busy-narrow", "dark", 400)
	assert.Less(t, evaluate[float64](page, "needs.getBoundingClientRect().bottom"), 400.0)

	rows := func(pane string) int {
		return evaluate[int](page, `document.querySelectorAll("#%s .row").length`, pane)
	}
	require.Equal(t, []int{25, 300}, []int{rows("agents"), rows("claims")})
	// The driver types a shortcut's letter even where a keyboard would not.
	page.do(chromedp.KeyEvent("c" + kb.Backspace + "Agent07" + kb.Escape + "f" + kb.Backspace + "news 198" + kb.Escape))
	assert.Equal(t, []int{12, 1}, []int{rows("claims"), rows("mail")})

	evaluate[bool](page, `window.raised = []; window.Notification = class { static requestPermission = async () => "granted"; constructor(title) { raised.push(title) } }; notify.click(); true`)
	page.awaitText("#notify", "Notifying")
	page.do(chromedp.KeyEvent("n"), chromedp.KeyEvent("\r"), chromedp.KeyEvent("Cen"))
	send(1, proto.SendRequest{To: "operator", Request: true, Body: "Which port?"})
	page.awaitText("#needs", "Which port?")
	page.do(chromedp.KeyEvent("ts"), chromedp.KeyEvent("\t"), chromedp.KeyEvent("\t"), chromedp.KeyEvent("\r"))
	page.awaitText("#needs .row", "Which port?")
	assert.Regexp(t, `operator → agent00.*Cents\n`, r.Baton("log", "--kind", "mail.sent"))
	assert.Equal(t, []string{"agent01: question"}, evaluate[[]string](page, "raised"))
}

func TestMailThatArrivesMovesNothingInUse(t *testing.T) {
	r, send := busyProject(t)
	send(1, proto.SendRequest{To: "operator", Body: "Just so you know."})
	page := openPage(t, r)
	page.awaitText("#mail", "Just so you know.")
	const done = `document.querySelector('[aria-label="Acknowledge m201"]')`
	place := func() []float64 {
		return evaluate[[]float64](page, `{ const box = %s.getBoundingClientRect(); [box.x + 5, box.y + 5] }`, done)
	}
	evaluate[bool](page, `%s.scrollIntoView({block: "center"}); claims.scrollTop = 900; %[1]s.focus();
		getSelection().selectAllChildren(%[1]s.closest(".row").querySelector(".body")); true`, done)
	aimed := place()
	page.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, aimed[0], aimed[1]))
	arrive := func(text string) {
		for i := range 5 {
			send(2+i, proto.SendRequest{To: "operator", Request: true, Body: fmt.Sprint(text, i)})
		}
		page.awaitText("#mail", text+"4")
		assert.True(t, evaluate[bool](page, `document.activeElement === %s`, done))
		assert.Equal(t, "Just so you know.", evaluate[string](page, "getSelection().toString()"))
		assert.Equal(t, 900, evaluate[int](page, "claims.scrollTop"))
	}
	arrive("under the pointer ")
	assert.Equal(t, aimed, place())
	page.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 5, 5))
	arrive("with the pointer away ")
	page.awaitText("#mail .row", "with the pointer away 4")

	page.press("Acknowledge m1")
	page.awaitText("#dialog", "without an answer")
	assert.Len(t, r.Status().Needs, 11)
	page.press("Close without an answer")
	page.awaitText("#mail", "closed your request m1 without an answer")
}
