package faults_test

import (
	"crypto/rand"
	"fmt"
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

func TestAHandoverWithLittleFreeDisk(t *testing.T) {
	r := newRepo(t)
	disk := r.Path("../disk")
	require.NoError(t, os.Mkdir(disk, 0o700))
	if err := syscall.Mount("tmpfs", disk, "tmpfs", 0, "size=40m"); err != nil {
		t.Skipf("a full disk needs a small tmpfs, and mounting one is not permitted: %v", err)
	}
	t.Cleanup(func() {
		assert.NoError(t, batontest.Sweep(r.Home, disk))
		assert.NoError(t, syscall.Unmount(disk, syscall.MNT_DETACH))
	})
	r.Git("clone", "-q", ".", disk)
	auth := r.In(disk)
	auth = auth.As(auth.Join("auth"))
	auth.Write("README.md", "the real edit")
	for i := range 25 {
		content := make([]byte, 1<<20)
		_, _ = rand.Read(content)
		auth.Write(fmt.Sprint("build/", i), string(content))
	}
	var reply proto.HandoverReply
	auth.Input("Next step: go on").JSON(&reply, "handover", "-")
	require.NotNil(t, reply.Saved)
	assert.Equal(t, "the real edit", auth.Git("show", reply.Saved.Ref+":README.md"))
	assert.Contains(t, reply.Saved.Skipped[0].Reason, "too little free disk space")
	assert.NoError(t, os.WriteFile(disk+"/room", make([]byte, 8<<20), 0o600))
}
