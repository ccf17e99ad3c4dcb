package saved_test

import (
	"testing"

	"github.com/baton/baton/worktree/internal/gittest"
)

func TestMain(m *testing.M) { gittest.Main(m) }
