package state

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestReceiptsSurviveASnapshotAndACutOneIsRefused(t *testing.T) {
	s := New()
	s.Remember(Entry{Request: "operator an\nid", Reply: json.RawMessage(`{"id":"m1"}`)})
	s.told.put("auth news", nil)
	data, err := s.Snapshot()
	require.NoError(t, err)

	restored, err := Restore(data)
	require.NoError(t, err)
	reply, _ := restored.Receipt("operator an\nid")
	require.JSONEq(t, `{"id":"m1"}`, string(reply))
	_, told := restored.told.get("auth news")
	require.True(t, told)
	for cut := range len(data) {
		_, err := Restore(data[:cut])
		require.Error(t, err, "cut at %d", cut)
	}
}
