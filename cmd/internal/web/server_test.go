package web_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/cmd/internal/cli"
	"github.com/baton/baton/proto"
)

func TestMain(m *testing.M) { batontest.Main(m, cli.Main) }

// startPage runs baton web until the test ends, and returns the page's address.
func startPage(t *testing.T, r *batontest.Repo) *url.URL {
	cmd := r.Command("baton", "web", "--json")
	cmd.Stderr = os.Stderr
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	t.Cleanup(func() {
		assert.NoError(t, cmd.Process.Signal(syscall.SIGINT))
		assert.NoError(t, cmd.Wait())
	})
	var address struct{ URL string }
	require.NoError(t, json.NewDecoder(stdout).Decode(&address))
	page, err := url.Parse(address.URL)
	require.NoError(t, err)
	require.Equal(t, "127.0.0.1", page.Hostname())
	return page
}

// request is what the page itself would send. With a body it is a POST.
func request(t *testing.T, page *url.URL, path, body string) *http.Request {
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	request, err := http.NewRequestWithContext(t.Context(), method, page.String()+path, strings.NewReader(body))
	require.NoError(t, err)
	request.Header.Set("Origin", "http://"+page.Host)
	return request
}

type answer struct {
	status int
	header http.Header
	body   string
}

func fetch(t *testing.T, request *http.Request) answer {
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	return answer{response.StatusCode, response.Header, string(body)}
}

func TestOnlyThePageItselfIsAnswered(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	r.Join("auth")
	page := startPage(t, r)
	const mail = `{"to": "auth", "body": "hello"}`
	for name, spoil := range map[string]func(*http.Request){
		"no secret":      func(q *http.Request) { q.URL.Path = "/send" },
		"a wrong secret": func(q *http.Request) { q.URL.Path = strings.ToLower(q.URL.Path) },
		"another host": func(q *http.Request) {
			q.Host = "shop.example:" + page.Port()
			q.Header.Set("Origin", "http://"+q.Host)
		},
		"another origin": func(q *http.Request) { q.Header.Set("Origin", "http://shop.example") },
		"a null origin":  func(q *http.Request) { q.Header.Set("Origin", "null") },
		"no origin":      func(q *http.Request) { q.Header.Del("Origin") },
	} {
		spoiled := request(t, page, "send", mail)
		spoil(spoiled)
		assert.Equal(t, http.StatusForbidden, fetch(t, spoiled).status, name)
	}
	assert.Zero(t, r.Agent("auth").Unread)
	assert.Equal(t, http.StatusOK, fetch(t, request(t, page, "send", mail)).status)
	assert.Equal(t, 1, r.Agent("auth").Unread)

	front := fetch(t, request(t, page, "", ""))
	assert.Contains(t, front.body, "<title>Baton</title>")
	assert.Contains(t, front.header.Get("Content-Security-Policy"), "default-src 'none'")
	assert.NotContains(t, front.header.Get("Content-Security-Policy"), "unsafe")
	assert.Contains(t, fetch(t, request(t, page, "page.js", "")).header.Get("Content-Type"), "javascript")
	assert.NotEqual(t, page.Path, startPage(t, r).Path)
}

func TestBadRequestsGetTheCauseAndTheRemedy(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	session := r.Join("engineer")
	page := startPage(t, r)
	assert.Contains(t, fetch(t, request(t, page, "send", `{"to": "engineers", "body": "x"}`)).body, "The nearest name is engineer")
	assert.Contains(t, fetch(t, request(t, page, "send", `{"to":`)).body, `"code":"invalid"`)

	taken := r.Run("web", "--port", page.Port())
	assert.Equal(t, 2, taken.Code)
	assert.Contains(t, taken.Stderr, "cannot use port "+page.Port())
	assert.Equal(t, 3, r.As(session).Run("web").Code, "an agent must not become the operator")
}

func TestStreamFollowsTheBrokerAcrossARestart(t *testing.T) {
	t.Parallel()
	r := batontest.NewRepo(t)
	auth := r.As(r.Join("auth"))
	response, err := http.DefaultClient.Do(request(t, startPage(t, r), "events", ""))
	require.NoError(t, err)
	defer response.Body.Close()
	events := bufio.NewScanner(response.Body)
	awaitClaim := func(zone proto.Zone) {
		auth.Baton("claim", string(zone))
		for events.Scan() {
			var update struct{ View struct{ Status proto.Status } }
			_ = json.Unmarshal([]byte(strings.TrimPrefix(events.Text(), "data: ")), &update)
			if slices.ContainsFunc(update.View.Status.Claims, func(c proto.Claim) bool { return c.Zone == zone }) {
				return
			}
		}
		t.Fatalf("the stream ended without %s: %v", zone, events.Err())
	}
	awaitClaim("a.go")
	require.NoError(t, syscall.Kill(r.Status().Broker.PID, syscall.SIGKILL))
	awaitClaim("b.go")
}
