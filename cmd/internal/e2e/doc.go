// Package e2e tests Baton with the real coding clients. Only
// the model is scripted, and nothing leaves the machine. The tests know Baton
// only as a user does, through its binary.
//
//	.ci/clients
//	go test -tags e2e ./cmd/internal/e2e
package e2e
