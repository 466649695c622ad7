function leaf(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum = (sum + i) ^ i;
  return sum;
}

function middle() {
  return leaf(2000000) + 1;
}

function main() {
  for (let i = 0; i < 200; i++) middle();
}

main();
