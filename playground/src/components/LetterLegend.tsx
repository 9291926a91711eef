// The legend of the letters that show a condition's value and role.

export function LetterLegend() {
  return (
    <p class="legend">
      <span>
        <span class="letter decisive">T</span>
        <span class="letter decisive">F</span> decisive
      </span>
      <span>
        <span class="letter masked">t</span>
        <span class="letter masked">f</span> masked
      </span>
      <span>
        <span class="letter skipped">-</span> skipped
      </span>
    </p>
  );
}
