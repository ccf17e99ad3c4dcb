package batontest

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"
)

// Golden compares text with a committed file, or writes the file if BATON_UPDATE is set.
func Golden(t *testing.T, file, text string) {
	t.Helper()
	if os.Getenv("BATON_UPDATE") != "" {
		require.NoError(t, os.WriteFile(file, []byte(text), 0o644))
	}
	recorded, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, string(recorded), text, "if the change is meant, and breaks nothing that was released, run the test with BATON_UPDATE=1")
}
