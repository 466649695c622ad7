-module(spin).
-export([main/0]).

leaf(0, Sum) -> Sum;
leaf(Count, Sum) -> leaf(Count - 1, (Sum + Count) band 65535).

middle() -> leaf(2000000, 0) + 1.

main() ->
    io:format("~p~n", [lists:sum([middle() || _ <- lists:seq(1, 100)])]),
    halt().
