#compdef perfsift
# The program lists its commands and flags; anything else is a file name.
local -a choices
choices=(${(f)"$($words[1] --complete "${(@)words[2,CURRENT]}" 2>/dev/null)"})
choices=(${choices/$'\t'/:})
_describe perfsift choices || _files
