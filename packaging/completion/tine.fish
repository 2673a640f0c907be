function __tine_offers
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l unfinished (commandline --current-token --cut-at-cursor)
    $words[1] shell-words -word=:$words[2..] -word=:"$unfinished" 2>/dev/null | string match '*'
end

complete -c tine --condition '__tine_offers >/dev/null' --no-files --arguments '(__tine_offers)'
