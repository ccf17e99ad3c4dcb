package faults_test

import (
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/baton/baton/cmd/internal/batontest"
	"github.com/baton/baton/proto"
)

func TestAFullDisk(t *testing.T) {
	r := newRepo(t)
	r.Configure("")
	data := r.Path(".git/baton")
	if err := syscall.Mount("tmpfs", data, "tmpfs", 0, "size=2m"); err != nil {
		t.Skipf("a full disk needs a small tmpfs, and mounting one is not permitted: %v", err)
	}
	t.Cleanup(func() {
		assert.NoError(t, batontest.Sweep(r.Home, r.Root))
		assert.NoError(t, syscall.Unmount(data, syscall.MNT_DETACH))
	})
	fill := func() { require.ErrorIs(t, os.WriteFile(data+"/ballast", make([]byte, 3<<20), 0o600), syscall.ENOSPC) }
	free := func() { require.NoError(t, os.Remove(data+"/ballast")) }
	auth, api := reader(r, "auth"), r.As(r.Join("api"))
	auth.Baton("claim", "lib/", "--hard")
	large := strings.Repeat("x", 10<<10)

	fill()
	assert.Contains(t, refused(t, auth, proto.CodeUnavailable, "send", "operator", large).Message, "is full")
	assert.Empty(t, bodies(r))
	refused(t, api, proto.CodeClaimed, "check", "lib/a.go")
	free()
	auth.Baton("send", "operator", large)

	fill()
	killBroker(t, r)
	assert.Contains(t, refused(t, r, proto.CodeUnavailable, "status").Message, "is full")
	free()
	assert.Equal(t, []string{large}, bodies(r))
	must(t, r.Dial(""), proto.OpVerify, proto.None{})
}
