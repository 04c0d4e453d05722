# Completion of visum for bash, and for zsh after `bashcompinit`. The names come from its help.

_visum() {
    local word=${COMP_WORDS[COMP_CWORD]} names=
    if ((COMP_CWORD == 1)); then
        names="evaluate info $("${COMP_WORDS[0]}" --help |
            sed -n '/^Operations:/,/^$/s/^  \([a-z][^ ]*\).*/\1/p')"
    elif [[ ${COMP_WORDS[COMP_CWORD - 1]} == --device ]]; then
        names="auto cpu cuda"
    elif [[ $word == -* ]]; then
        names=$("${COMP_WORDS[0]}" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-o, \)\{0,1\}\(--[a-z][^ ]*\).*/\2/p')
    fi
    # shellcheck disable=SC2207 # no name has a space in it
    COMPREPLY=($(compgen -W "$names" -- "$word"))
}

complete -o default -F _visum visum
