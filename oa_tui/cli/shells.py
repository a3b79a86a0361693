"""Holds the completion script for each shell.

They ask click for the candidates, but replace its scripts, because an id is any text: click's
script for bash inserts it unquoted, zsh's drops its backslashes, and fish's cuts it at a comma.
"""

_BASH = r"""_oa_completion() {
    # Bash splits `comment:add` into three words, and replaces only what follows the colon.
    local words=() i n=-1 current=0
    for i in "${!COMP_WORDS[@]}"; do
        if ((i > 1)) && [[ ${COMP_WORDS[i]} == : || ${COMP_WORDS[i - 1]} == : ]]; then
            words[n]+=${COMP_WORDS[i]}
        else
            words[++n]=${COMP_WORDS[i]}
        fi
        ((i == COMP_CWORD)) && current=$n
    done

    # $2 is the text to be replaced. A quote that is still open comes just before it.
    local before=${COMP_LINE:0:COMP_POINT} quote= kept= IFS=$'\n' answer value
    before=${before%"$2"}
    [[ $before == *[\'\"] ]] && quote=${before: -1}
    if [[ ! $quote && ${words[current]} == *:* && $COMP_WORDBREAKS == *:* ]]; then
        kept=${words[current]%:*}:
    fi

    COMPREPLY=()
    while read -r answer; do
        value=${answer#*,}
        case ${answer%%,*} in
            dir) compopt -o dirnames ;;
            file) compopt -o default ;;
            plain)
                if [[ $quote == "'" ]]; then
                    value=${value//\'/"'\\''"}
                elif [[ $quote ]]; then
                    for i in '\' '"' '$' '`'; do value=${value//"$i"/"\\$i"}; done
                    value=${value//!/'"\!"'}
                else
                    printf -v value %q "$value"
                fi
                # Bash closes the quote itself, unless the text ends in one.
                [[ $quote && $value == *"$quote" ]] && value+=$quote
                COMPREPLY+=("${value#"$kept"}")
                ;;
        esac
    done < <(env COMP_WORDS="${words[*]}" COMP_CWORD=$current _OA_COMPLETE=bash_complete "$1")
}
complete -o nosort -F _oa_completion oa"""

# `zsh_complete` answers in threes: a kind, a value, and a description or `_`. Where there is a
# description, the value's colons come escaped.
_ZSH = r"""#compdef oa

_oa_completion() {
    local -a answers described
    local kind value about
    answers=("${(@f)$(env COMP_WORDS="${words[*]}" COMP_CWORD=$((CURRENT - 1)) \
        _OA_COMPLETE=zsh_complete oa)}")
    for kind value about in "${answers[@]}"; do
        case $kind in
            dir) _path_files -/ ;;
            file) _path_files -f ;;
            plain)
                [[ $about == _ ]] && about= || value=${value//\\:/:}
                value=${value//\\/\\\\}
                described+=("${value//:/\\:}${about:+:$about}")
                ;;
        esac
    done
    (($#described)) && _describe -V unsorted described -U
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
    _oa_completion "$@"
else
    compdef _oa_completion oa
fi"""

_FISH = r"""function _oa_completion
    set -l answers (env COMP_WORDS=(commandline -cp | string collect) \
        COMP_CWORD=(count (commandline -opc)) _OA_COMPLETE=zsh_complete oa)
    while set -q answers[3]
        switch $answers[1]
            case dir
                __fish_complete_directories $answers[2]
            case file
                __fish_complete_path $answers[2]
            case plain
                if test "$answers[3]" = _
                    printf '%s\n' $answers[2]
                else
                    printf '%s\t%s\n' (string replace -a -- '\:' : $answers[2]) $answers[3]
                end
        end
        set -e answers[1..3]
    end
end

complete --no-files --command oa --arguments '(_oa_completion)'
"""

SCRIPTS = {"bash": _BASH, "zsh": _ZSH, "fish": _FISH}
