version: "3"

vars:
  LINTER: github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

tasks:
  build:
    desc: Build bin/gridctl
    cmds:
      - go build -o bin/ ./cmd/gridctl

  test:
    desc: Run the tests
    cmds:
      - go test ./...

  race:
    desc: Run the tests with the race detector, in the nodes and task processes too
    cmds:
      - go test -race ./cache/... ./internal/... ./scheduler/... ./task/...
      - go test -race ./e2e -race-nodes

  lint:
    desc: Run go vet and golangci-lint on all code
    cmds:
      - go vet ./...
      - GOOS=darwin go vet ./...
      - go run {{.LINTER}} run ./... ./e2e/testdata/noserve ./e2e/testdata/hang ./e2e/testdata/noisy ./e2e/testdata/oldprotocol

  bench:
    desc: Time the workloads, or those named after --
    cmds:
      - go run ./bench {{.CLI_ARGS}}
