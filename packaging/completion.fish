# The program lists its commands and flags; anything else is a file name.
function __perfsift_choices
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l current (commandline --current-token)
    $words[1] --complete $words[2..] "$current" 2>/dev/null
end
complete --command perfsift --condition '__perfsift_choices | string length --quiet' --no-files --arguments '(__perfsift_choices)'
