# Writes PTX to the file `packed`, in a form that gzip shrinks by a third more. A register that is
# near the last result of its kind becomes its distance from that, as in %r~-2. A result is a register
# that follows a tab. src/cuda/module.c undoes this.
{
    done = ""
    for (rest = $0; match(rest, /%(r|rd|rs|f|fd|p)[0-9]+/); rest = substr(rest, RSTART + RLENGTH)) {
        done = done substr(rest, 1, RSTART - 1)
        kind = substr(rest, RSTART, RLENGTH)
        sub(/[0-9]+/, "", kind)
        number = substr(rest, RSTART + length(kind), RLENGTH - length(kind))
        distance = number - last[kind]
        is_result = substr(done, length(done)) == "\t"
        if (is_result)
            last[kind] = number
        done = done kind (is_result || distance * distance < 1600 ? "~" distance : number)
    }
    print done rest > packed
}
