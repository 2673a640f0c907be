#compdef tine
local -a offers finished open
local offer
offers=(${(f)"$(${(Q)words[1]} shell-words -word=:${(Q)^words[2,CURRENT-1]} -word=:$PREFIX 2>/dev/null)"})
for offer in $offers; do
    if [[ ${offer%%$'\t'*} == *= ]]; then
        open+=(${${offer//:/\\:}/$'\t'/:})
    else
        finished+=(${${offer//:/\\:}/$'\t'/:})
    fi
done
if (( $#offers )); then
    _describe tine finished -- open -S ''
else
    _files
fi
