# How to build a release is in docs/contributing.md.
version: 2
project_name: baton

before:
  hooks:
    - go run ./cmd/internal/packaging build

# Tree-sitter needs cgo, so only the target of the machine that builds has it.
# On Linux that is linked with musl: a static glibc would bring the LGPL's duties with it.
builds:
  - &build
    id: linux_amd64
    targets: [linux_amd64]
    skip: '{{ and (isEnvSet "NATIVE_ONLY") (ne (print .Runtime.Goos "_" .Runtime.Goarch) "linux_amd64") }}'
    main: ./cmd/baton
    env:
      - CGO_ENABLED={{ if and (eq .Os .Runtime.Goos) (eq .Arch .Runtime.Goarch) }}1{{ else }}0{{ end }}
      - CC={{ if eq .Os "linux" }}musl-gcc{{ else }}cc{{ end }}
    flags: [-trimpath]
    tags: [netgo, osusergo]
    ldflags:
      - -s -w -X {{ .ModulePath }}/cmd/internal/connect.version=v{{ .Version }}
      - '{{ if eq .Os "linux" }}-extldflags=-static{{ end }}'
    mod_timestamp: "{{ .CommitTimestamp }}"
  - <<: *build
    id: linux_arm64
    targets: [linux_arm64]
    skip: '{{ and (isEnvSet "NATIVE_ONLY") (ne (print .Runtime.Goos "_" .Runtime.Goarch) "linux_arm64") }}'
  - <<: *build
    id: darwin_amd64
    targets: [darwin_amd64]
    skip: '{{ and (isEnvSet "NATIVE_ONLY") (ne (print .Runtime.Goos "_" .Runtime.Goarch) "darwin_amd64") }}'
  - <<: *build
    id: darwin_arm64
    targets: [darwin_arm64]
    skip: '{{ and (isEnvSet "NATIVE_ONLY") (ne (print .Runtime.Goos "_" .Runtime.Goarch) "darwin_arm64") }}'

archives:
  - wrap_in_directory: true
    files:
      - README.md
      - CHANGELOG.md
      - docs/*
      - { src: build/NOTICES.txt, strip_parent: true }
      - { src: build/completions/*, dst: completions }
      - { src: build/man/*, dst: man }

checksum:
  name_template: checksums.txt

nfpms:
  - formats: [deb]
    description: &description Coordinate coding agents that work on one git repository
    maintainer: The Baton maintainers
    section: devel
    dependencies: ["git (>= 1:2.38)"]
    contents:
      - { src: build/completions/baton.bash, dst: /usr/share/bash-completion/completions/baton }
      - { src: build/completions/_baton, dst: /usr/share/zsh/vendor-completions/_baton }
      - { src: build/completions/baton.fish, dst: /usr/share/fish/vendor_completions.d/baton.fish }
      - { src: build/man/*, dst: /usr/share/man/man1/ }
      - { src: build/NOTICES.txt, dst: /usr/share/doc/baton/copyright }
      - { src: README.md, dst: /usr/share/doc/baton/README.md }
      - { src: docs/*, dst: /usr/share/doc/baton/docs/ }

brews:
  - description: *description
    homepage: https://{{ .ModulePath }}
    url_template: https://{{ .ModulePath }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}
    repository: { owner: baton, name: homebrew-tap }
    skip_upload: true
    dependencies: [{ name: git }]
    install: |
      bin.install "baton"
      bash_completion.install "completions/baton.bash" => "baton"
      zsh_completion.install "completions/_baton"
      fish_completion.install "completions/baton.fish"
      man1.install Dir["man/*"]
      doc.install "NOTICES.txt", "README.md", "docs"
    test: system bin/"baton", "--version"

release:
  draft: true

changelog:
  disable: true
