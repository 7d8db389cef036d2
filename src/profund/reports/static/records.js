// Reading what records.py and blocks.py packed.

async function unpack(block) {
  const binary = atob(block.textContent);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}

/** A call is a list of [class, probability], the best first, and is empty for no call. */
async function readProteins() {
  const blocks = await Promise.all([...document.querySelectorAll(".packed-rows")].map(unpack));
  return blocks.flat().map(([id, description, length, calls, domains, segments, note], number) => ({
    number, id, description, length, calls, note,
    domains: domains.map(([family, name, start, end]) => ({ family, name, start, end })),
    segments: segments.map(([kind, start, end]) => ({ kind, start, end })),
  }));
}

async function readEvidence({ number }) {
  const blocks = document.querySelectorAll(".packed-evidence");
  const block = await unpack(blocks[Math.floor(number / settings.blockLength)]);
  const [domainScores, calls] = block[number % settings.blockLength];
  return { domainScores, calls };
}
