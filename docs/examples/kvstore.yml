name: kvstore

# With `pull_request`, a fork could edit this file and leave out the approval and the sandbox.
on:
  pull_request_target:
  merge_group:

permissions:
  actions: read
  contents: read

concurrency:
  group: kvstore-${{ github.event.pull_request.number || github.sha }}
  cancel-in-progress: true

jobs:
  review:
    runs-on: [self-hosted, linux, x64]
    timeout-minutes: 120
    # Give `kvbot-forks` required reviewers. Each push to a fork then waits for one of them.
    environment: >-
      ${{ github.event_name == 'pull_request_target'
      && github.event.pull_request.head.repo.full_name != github.repository
      && 'kvbot-forks' || 'kvbot' }}
    env:
      BASE: ${{ github.event.pull_request.base.ref || github.event.merge_group.base_ref }}
      # The commit that was approved, whatever the branch holds by now.
      HEAD: ${{ github.event.pull_request.head.sha || github.event.merge_group.head_sha }}
    # Nothing is checked out, so no file of the change can pass for the bot's settings.
    steps:
      - name: Fetch the commits
        working-directory: ${{ runner.temp }}
        env:
          TOKEN: ${{ github.token }}
        run: |
          basic=$(printf 'x-access-token:%s' "$TOKEN" | base64 --wrap=0)
          export GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=http.extraHeader
          export GIT_CONFIG_VALUE_0="Authorization: Basic $basic"
          git init --quiet --bare change.git
          git -C change.git fetch --quiet --no-tags "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY.git" \
            "refs/heads/${BASE#refs/heads/}:refs/heads/base" "$HEAD"
      - name: Download the libraries that your build made
        if: vars.KVBOT_BUILD_WORKFLOW
        working-directory: ${{ runner.temp }}
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
          WORKFLOW: ${{ vars.KVBOT_BUILD_WORKFLOW }}
        run: |
          # The state of a commit's builds: the id of one that succeeded, `running`, `failed` or `none`.
          state() {
            gh api "repos/$GH_REPO/actions/workflows/$WORKFLOW/runs?head_sha=$1" --jq '.workflow_runs
              | (map(select(.conclusion == "success"))[0].id | values | tostring)
              // if any(.status != "completed") then "running" elif any then "failed" else "none" end'
          }
          download() {
            case $1 in
              [0-9]*) gh run download "$1" --name "libmxnet-$2" --dir "$3" ;;
              *) echo "::notice::There is no library for the $3. Its build: $1." ;;
            esac
          }
          # A build that the same event starts shows within a minute.
          for try in $(seq 120); do
            built=$(state "$HEAD")
            [ "$built" = running ] || { [ "$built" = none ] && [ "$try" -le 2 ]; } || break
            sleep 30
          done
          download "$built" "$HEAD" head
          base=$(git -C change.git merge-base base "$HEAD")
          download "$(state "$base")" "$base" base || true

      - name: Review
        working-directory: ${{ runner.temp }}
        run: |
          built=()
          if [ -d head ]; then built+=(--library head/libmxnet.so); fi
          if [ -d head ] && [ -d base ]; then built+=(--base-library base/libmxnet.so); fi
          kvbot review --repo change.git --base base --head "$HEAD" --require-sandbox "${built[@]}" \
            --format github --summary "$GITHUB_STEP_SUMMARY"
