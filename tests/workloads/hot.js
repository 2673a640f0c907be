// Spends three times as long in heavy() as in light(). Run it with --no-turbo-inlining.
function heavy(x, count) {
    for (let i = 0; i < count; i++)
        x = (x * 31 + i) % 1000003; // HEAVY_BODY
    return x;
}

function light(x, count) {
    for (let i = 0; i < count; i++)
        x = (x * 31 + i) % 1000003;
    return x;
}

function drive(seconds) {
    let x = 1;
    while (process.cpuUsage().user < seconds * 1e6)
        x = light(heavy(x, 300000), 100000);
    return x;
}

drive(Number(process.argv[2]));
