# Programs that give the figures of docs/performance.md.
