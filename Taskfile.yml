version: "3"

vars:
  LINTER: github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0

tasks:
  build:
    desc: Build bin/gridctl
    cmds:
      - go build -o bin/ ./cmd/gridctl

  release:
    desc: Pack gridctl for this platform, its manual and completions into dist/; needs GNU tar
    set: [pipefail]
    vars:
      VERSION: { sh: "git describe --tags --always --dirty 2>/dev/null || echo devel" }
      COMMIT: { sh: "git rev-parse HEAD 2>/dev/null || true" }
      EPOCH: { sh: "git log -1 --format=%ct 2>/dev/null || echo 0" }
      NAME: gridctl-{{.VERSION}}-{{OS}}-{{ARCH}}
      STAMP: github.com/grid/grid/internal/version
    cmds:
      - rm -rf dist && mkdir -p dist/lib dist/{{.NAME}}/completions
      - | # DuckDB asks for -lstdc++, and the linker takes the static one if it finds that alone first
        static=
        if [ {{OS}} = linux ]; then
          ln -s "$($(go env CXX) -print-file-name=libstdc++.a)" dist/lib/
          static="-extldflags '-Ldist/lib -static-libgcc'"
        fi
        go build -trimpath -buildvcs=false -o dist/{{.NAME}}/ \
          -ldflags "-s -w -X {{.STAMP}}.release={{.VERSION}} -X {{.STAMP}}.commit={{.COMMIT}} $static" ./cmd/gridctl
      - for: [bash, zsh, fish]
        cmd: dist/{{.NAME}}/gridctl completion {{.ITEM}} >dist/{{.NAME}}/completions/gridctl.{{.ITEM}}
      - cp -R README.md docs examples dist/{{.NAME}}/
      - |
        cd dist
        {{if eq OS "darwin"}}gtar{{else}}tar{{end}} -c --sort=name --mtime=@{{.EPOCH}} --owner=0 --group=0 --numeric-owner --mode=u+w,go=rX {{.NAME}} |
          gzip -n >{{.NAME}}.tar.gz
        {{if eq OS "darwin"}}shasum -a 256{{else}}sha256sum{{end}} {{.NAME}}.tar.gz >SHA256SUMS
        rm -r lib {{.NAME}}

  install:check:
    desc: Install gridctl both ways from a copy of the checkout, delete that, and do what a new user would
    cmds:
      - go test ./e2e -v -count 1 -timeout 30m -run TestInstall -install-with '{{.TASK_EXE}}'

  test:
    desc: Run the tests
    cmds:
      - go test ./...

  race:
    desc: Run the tests with the race detector, in the nodes and task processes too
    cmds:
      - go test -race ./cache/... ./internal/... ./scheduler/... ./task/...
      - go test -race -timeout 30m ./e2e -race-nodes

  faults:
    desc: Run the fault suite with one fault of each kind; -seed N after -- repeats a run
    cmds:
      - go test ./e2e -v -count 1 -timeout 15m -run TestFaults -faults 9 {{.CLI_ARGS}}

  faults:long:
    desc: Run the fault suite with 200 faults, in about an hour
    cmds:
      - go test ./e2e -v -count 1 -timeout 3h -run TestFaults -faults 200 {{.CLI_ARGS}}

  manual:
    desc: Run the commands and code of the README and the manual; -run TestPages/PAGE after -- picks a page
    cmds:
      - go test ./e2e/manual -count 1 -parallel 4 -pages {{.CLI_ARGS}}

  dashboard:
    desc: Test the dashboard in Chromium; -screenshots DIR after -- keeps a picture of each view
    cmds:
      - go test ./e2e -v -count 1 -run TestDashboardInBrowser -browser {{.CLI_ARGS}}

  sql:long:
    desc: Compare TPC-H at scale 0.1 and 5,000 random queries with one DuckDB; -query-seed N after -- picks others
    cmds:
      - go test ./e2e -v -count 1 -timeout 30m -run 'TestSQLOn/(oracle|TPC-H)' -tpch-scale 0.1 -queries 5000 {{.CLI_ARGS}}

  fuzz:
    desc: Run each fuzzer for 20 s
    cmds:
      - |
        grep -r --include '*_test.go' -o '^func Fuzz[A-Za-z]*' . | while IFS=: read -r file declaration; do
          go test "$(dirname "$file")" -run '^$' -fuzz "^${declaration#func }\$" -fuzztime 20s || exit 1
        done

  lint:
    desc: Run go vet and golangci-lint on all code
    cmds:
      - go vet ./...
      - | # for macOS too, but for the packages that link DuckDB and so need its C compiler
        GOOS=darwin go vet $(go list -f '{{`{{.ImportPath}} {{.Deps}} {{.TestImports}} {{.XTestImports}}`}}' ./... |
          grep -v -e sql/duck -e internal/cli | cut -d ' ' -f 1)
      - | # generic functions whose copies differ in how they range over a function; see cacheop.Scan.Pages
        go test -c -o /dev/null -ldflags='-s -w -strictdups=1' ./e2e 2>&1 |
          awk -F "'" '$4 ~ "/grid/" && !seen[$4]++ { sub(/-range[0-9]*$/, "", $4); if (n[$4]++) { print $4; bad = 1 } } END { exit bad }'
      - go run {{.LINTER}} run ./... ./e2e/testdata/noserve ./e2e/testdata/hang ./e2e/testdata/noisy ./e2e/testdata/oldprotocol

  bench:
    desc: Time Grid alone on the workloads, or on those named after --
    cmds:
      - go run ./bench {{.CLI_ARGS}}

  bench:peers:
    desc: Compare Grid with Ignite, Hazelcast and Spark on the workloads, or on those named after --; needs Maven and a JDK
    cmds:
      - go run ./bench -peers ignite,ignite-h2,hazelcast,spark {{.CLI_ARGS}}
