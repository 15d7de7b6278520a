# Completion for fish. The program itself lists its commands and their options; anything else is a file.

function __senone_names
    set -l words (commandline -opc)
    $words[1] $words[2] --complete 2>/dev/null
end

complete -c senone -n 'test (count (commandline -opc)) -eq 1' -f -a '(__senone_names)'
complete -c senone -n 'string match -q -- "-*" (commandline -ct)' -a '(__senone_names)'
