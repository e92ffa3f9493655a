# shellcheck shell=bash
# Bash completion for rankscope. It reads the program's help, so it knows every command and flag.
_rankscope() {
    local word=${COMP_WORDS[COMP_CWORD]} command=("$1") help choices='' at
    help=$("$1" --help 2>/dev/null)
    for ((at = 1; at < COMP_CWORD; at++)); do
        [[ $help == *$'\nCommands:'* ]] || break
        command+=("${COMP_WORDS[at]}")
        help=$("${command[@]}" --help 2>/dev/null)
    done
    if [[ $help == *$'\nCommands:'* ]]; then
        choices=$(sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p' <<<"$help")
    elif [[ ${COMP_WORDS[*]:1:COMP_CWORD-1} == record*' --' && $word != */* ]]; then
        choices=$(compgen -c -- "$word")
    elif [[ $3 == --to ]]; then
        choices='png site perfetto callgrind csv otf2'
    elif [[ $word == -* ]]; then
        choices=$(sed -nE 's/^  (-., |    )(--[a-z0-9_-]+).*/\2/p' <<<"$help")
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _rankscope rankscope
