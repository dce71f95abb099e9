// An .xlsx file has typed cells. From a CSV file, a spreadsheet would run =A1, and turn the gene
// SEPT2 into a date and the id 007 into 7.

const OFFICE = "http://schemas.openxmlformats.org";
const LONGEST_CELL = 32767;

function cellXml(value) {
  if (typeof value === "number") return `<c><v>${value}</v></c>`;
  const text = (value ?? "")
    .slice(0, LONGEST_CELL)
    .replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "\ufffd") // which XML cannot hold
    .replace(/[<>&\r]/g, sign => `&#${sign.charCodeAt(0)};`);
  return `<c t="inlineStr"><is><t xml:space="preserve">${text}</t></is></c>`;
}

/** A workbook of one sheet, from rows of text, numbers and nulls. */
function workbook(rows) {
  const main = `xmlns="${OFFICE}/spreadsheetml/2006/main"`;
  const kinds = `${OFFICE}/officeDocument/2006/relationships`;
  const pointer = (kind, target) =>
    `<Relationships xmlns="${OFFICE}/package/2006/relationships">` +
    `<Relationship Id="r1" Type="${kinds}/${kind}" Target="${target}"/></Relationships>`;
  const part = (name, kind) =>
    `<Override PartName="/xl/${name}.xml" ` +
    `ContentType="application/vnd.openxmlformats-officedocument.spreadsheetml.${kind}+xml"/>`;
  return zip({
    "[Content_Types].xml":
      `<Types xmlns="${OFFICE}/package/2006/content-types"><Default Extension="rels" ` +
      `ContentType="application/vnd.openxmlformats-package.relationships+xml"/>` +
      `${part("workbook", "sheet.main")}${part("worksheets/sheet1", "worksheet")}</Types>`,
    "_rels/.rels": pointer("officeDocument", "xl/workbook.xml"),
    "xl/_rels/workbook.xml.rels": pointer("worksheet", "worksheets/sheet1.xml"),
    "xl/workbook.xml":
      `<workbook ${main} xmlns:r="${kinds}">` +
      `<sheets><sheet name="Predicted links" sheetId="1" r:id="r1"/></sheets></workbook>`,
    "xl/worksheets/sheet1.xml":
      `<worksheet ${main}><cols><col min="1" max="${rows[0].length}" width="22" customWidth="1"/>` +
      `</cols><sheetData>${rows.map(row => `<row>${row.map(cellXml).join("")}</row>`).join("")}` +
      `</sheetData></worksheet>`,
  });
}

/** A ZIP archive of texts by name (PKWARE's APPNOTE, 4.3). */
async function zip(texts) {
  const short = (...numbers) => Uint16Array.from(numbers);
  const long = (...numbers) => Uint32Array.from(numbers);
  const entries = [];
  const directory = [];
  for (const [name, text] of Object.entries(texts)) {
    // Gzip is a header of 10 bytes, the deflated text, and then its CRC-32 and its size.
    const gzip = await through(new CompressionStream("gzip"), text).blob();
    const [body, crc, size] = [gzip.slice(10, -8), gzip.slice(-8, -4), gzip.slice(-4)];
    // Version 2.0, no flags, deflated, and dated 1 January 1980.
    const header = [short(20, 0, 8, 0, 33), crc, long(body.size), size, short(name.length, 0)];
    const offset = long(new Blob(entries).size);
    directory.push(long(0x02014b50), short(20), ...header, short(0, 0, 0, 0, 0), offset, name);
    entries.push(long(0x04034b50), ...header, name, body);
  }
  const count = Object.keys(texts).length;
  const sizes = long(new Blob(directory).size, new Blob(entries).size);
  const end = [long(0x06054b50), short(0, 0, count, count), sizes, short(0)];
  const type = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";
  return new Blob([...entries, ...directory, ...end], { type });
}
