// Package faults tests Baton's promises while things break: brokers and NATS
// servers are killed, stores damaged, networks cut and limits passed. It holds
// only tests, which know Baton through its binary and its protocol.
//
//	go test ./cmd/internal/faults                          # short runs
//	go test -tags e2e ./cmd/internal/faults                # and three-node clusters
//	go test -tags e2e ./cmd/internal/faults -long -v       # the figures in docs/guarantees.md
package faults
