/** How often a job with no model puts a passage with the answer first, or among its first five. */
import { CORPUS, setUp } from "./measure.ts";
import questions from "./research-questions.json";

const letters = (text) => text.toLowerCase().replace(/[^a-z\d]/g, "");

const { run } = setUp();
const places = [];
for (const { question, answers } of questions) {
  const { report } = JSON.parse((await run(["research", "start", "--json", question, "--source", CORPUS])).stdout);
  const holdsAnswer = ({ quote }) => answers.some((answer) => letters(quote).includes(letters(answer)));
  const place = report.evidence.findIndex(holdsAnswer) + 1;
  places.push(place);
  console.log(`${place || "-"}  ${question}`);
}
const within = (first) => places.filter((place) => place > 0 && place <= first).length;
console.log(`Of ${questions.length}: ${within(1)} first, ${within(5)} among the first five`);
// A little under today's figure, since Debian's releases differ in their manuals.
if (within(5) < 20) process.exitCode = 1;
