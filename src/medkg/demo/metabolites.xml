<?xml version="1.0" encoding="UTF-8"?>
<!-- medkg's own sample in HMDB's layout, for the demo and the tests. It is not an HMDB export:
     its descriptions are model-written and its links are textbook facts, far from complete. -->
<hmdb xmlns="http://www.hmdb.ca">
<metabolite>
  <accession>HMDB0000122</accession>
  <secondary_accessions><accession>HMDB00122</accession></secondary_accessions>
  <name>D-Glucose</name>
  <status>quantified</status>
  <description>Glucose is the six-carbon sugar that circulates in blood and fuels most cells. Insulin keeps its level in check, and the liver stores it as glycogen.</description>
  <synonyms><synonym>Glucose</synonym><synonym>Dextrose</synonym></synonyms>
  <chemical_formula>C6H12O6</chemical_formula>
  <average_molecular_weight>180.16</average_molecular_weight>
  <smiles>OC[C@H]1OC(O)[C@H](O)[C@@H](O)[C@@H]1O</smiles>
  <inchikey>WQZGKKKJIJFFOK-GASJEMHNSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy source</term></descendant><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Brain</tissue><tissue>Intestine</tissue></tissue_locations>
    <pathways>
      <pathway><name>Glycolysis</name></pathway>
      <pathway><name>Gluconeogenesis</name></pathway>
      <pathway><name>Galactose metabolism</name></pathway>
      <pathway><name>Starch and sucrose metabolism</name></pathway>
    </pathways>
  </biological_properties>
  <diseases><disease><name>Diabetes mellitus</name></disease></diseases>
  <protein_associations>
    <protein><name>Hexokinase-1</name><uniprot_id>P19367</uniprot_id><gene_name>HK1</gene_name></protein>
    <protein><name>Glucokinase</name><uniprot_id>P35557</uniprot_id><gene_name>GCK</gene_name></protein>
    <protein><name>Glucose transporter 2</name><uniprot_id>P11168</uniprot_id><gene_name>SLC2A2</gene_name></protein>
    <protein><name>Lactase</name><uniprot_id>P09848</uniprot_id><gene_name>LCT</gene_name></protein>
    <protein><name>Sucrase-isomaltase</name><uniprot_id>P14410</uniprot_id><gene_name>SI</gene_name></protein>
    <protein><name>Aldose reductase</name><uniprot_id>P15121</uniprot_id><gene_name>AKR1B1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000660</accession>
  <secondary_accessions><accession>HMDB00660</accession></secondary_accessions>
  <name>D-Fructose</name>
  <status>quantified</status>
  <description>Fructose is the sweet six-carbon sugar of fruit and honey. The liver phosphorylates it and feeds it into glycolysis.</description>
  <synonyms><synonym>Fructose</synonym><synonym>Levulose</synonym></synonyms>
  <chemical_formula>C6H12O6</chemical_formula>
  <average_molecular_weight>180.16</average_molecular_weight>
  <smiles>OC[C@H]1OC(O)(CO)[C@@H](O)[C@@H]1O</smiles>
  <inchikey>RFSUNEUAIZKAJO-VRPWFDPXSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy source</term></descendant><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Intestine</tissue></tissue_locations>
    <pathways>
      <pathway><name>Fructose and mannose metabolism</name></pathway>
      <pathway><name>Starch and sucrose metabolism</name></pathway>
    </pathways>
  </biological_properties>
  <diseases><disease><name>Hereditary fructose intolerance</name></disease></diseases>
  <protein_associations>
    <protein><name>Ketohexokinase</name><uniprot_id>P50053</uniprot_id><gene_name>KHK</gene_name></protein>
    <protein><name>Hexokinase-1</name><uniprot_id>P19367</uniprot_id><gene_name>HK1</gene_name></protein>
    <protein><name>Glucose transporter 2</name><uniprot_id>P11168</uniprot_id><gene_name>SLC2A2</gene_name></protein>
    <protein><name>Sucrase-isomaltase</name><uniprot_id>P14410</uniprot_id><gene_name>SI</gene_name></protein>
    <protein><name>Sorbitol dehydrogenase</name><uniprot_id>Q00796</uniprot_id><gene_name>SORD</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000143</accession>
  <secondary_accessions><accession>HMDB00143</accession></secondary_accessions>
  <name>D-Galactose</name>
  <status>quantified</status>
  <description>Galactose is a six-carbon sugar released when milk sugar is digested. The Leloir pathway turns it into a glucose phosphate.</description>
  <synonyms><synonym>Galactose</synonym></synonyms>
  <chemical_formula>C6H12O6</chemical_formula>
  <average_molecular_weight>180.16</average_molecular_weight>
  <smiles>OC[C@H]1OC(O)[C@H](O)[C@@H](O)[C@H]1O</smiles>
  <inchikey>WQZGKKKJIJFFOK-SVZMEOIVSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy source</term></descendant><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Intestine</tissue></tissue_locations>
    <pathways><pathway><name>Galactose metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Galactosemia</name></disease></diseases>
  <protein_associations>
    <protein><name>Galactokinase</name><uniprot_id>P51570</uniprot_id><gene_name>GALK1</gene_name></protein>
    <protein><name>Lactase</name><uniprot_id>P09848</uniprot_id><gene_name>LCT</gene_name></protein>
    <protein><name>Glucose transporter 2</name><uniprot_id>P11168</uniprot_id><gene_name>SLC2A2</gene_name></protein>
    <protein><name>Aldose reductase</name><uniprot_id>P15121</uniprot_id><gene_name>AKR1B1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000169</accession>
  <secondary_accessions><accession>HMDB00169</accession></secondary_accessions>
  <name>D-Mannose</name>
  <status>quantified</status>
  <description>Mannose is a six-carbon sugar that differs from glucose at one carbon. Cells use it to build the sugar chains of glycoproteins.</description>
  <synonyms><synonym>Mannose</synonym></synonyms>
  <chemical_formula>C6H12O6</chemical_formula>
  <average_molecular_weight>180.16</average_molecular_weight>
  <smiles>OC[C@H]1OC(O)[C@@H](O)[C@@H](O)[C@@H]1O</smiles>
  <inchikey>WQZGKKKJIJFFOK-QTVWNMPRSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Intestine</tissue></tissue_locations>
    <pathways><pathway><name>Fructose and mannose metabolism</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Hexokinase-1</name><uniprot_id>P19367</uniprot_id><gene_name>HK1</gene_name></protein>
    <protein><name>Glucose transporter 2</name><uniprot_id>P11168</uniprot_id><gene_name>SLC2A2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000283</accession>
  <secondary_accessions><accession>HMDB00283</accession></secondary_accessions>
  <name>D-Ribose</name>
  <status>quantified</status>
  <description>Ribose is the five-carbon sugar in the backbone of RNA and in ATP. Cells make its phosphate from glucose.</description>
  <synonyms><synonym>Ribose</synonym></synonyms>
  <chemical_formula>C5H10O5</chemical_formula>
  <average_molecular_weight>150.13</average_molecular_weight>
  <smiles>OC[C@H]1OC(O)[C@H](O)[C@@H]1O</smiles>
  <inchikey>HMFHBZSHGGEWLO-SOOFDHNKSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Pentose phosphate pathway</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Ribokinase</name><uniprot_id>Q9H477</uniprot_id><gene_name>RBKS</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000258</accession>
  <secondary_accessions><accession>HMDB00258</accession></secondary_accessions>
  <name>Sucrose</name>
  <status>quantified</status>
  <description>Sucrose is the sugar of cane and beet, made of glucose joined to fructose. The small intestine splits it before it is absorbed.</description>
  <synonyms><synonym>Table sugar</synonym></synonyms>
  <chemical_formula>C12H22O11</chemical_formula>
  <average_molecular_weight>342.30</average_molecular_weight>
  <smiles>OC[C@H]1O[C@@](CO)(O[C@H]2O[C@H](CO)[C@@H](O)[C@H](O)[C@H]2O)[C@@H](O)[C@@H]1O</smiles>
  <inchikey>CZMRCDWAGMRECN-UGDNZRGBSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy source</term></descendant><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Intestine</tissue></tissue_locations>
    <pathways><pathway><name>Starch and sucrose metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Sucrase-isomaltase deficiency</name></disease></diseases>
  <protein_associations>
    <protein><name>Sucrase-isomaltase</name><uniprot_id>P14410</uniprot_id><gene_name>SI</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000186</accession>
  <secondary_accessions><accession>HMDB00186</accession></secondary_accessions>
  <name>Lactose</name>
  <status>quantified</status>
  <description>Lactose is the sugar of milk, made of galactose joined to glucose. Many adults make too little lactase to digest it.</description>
  <synonyms><synonym>Milk sugar</synonym></synonyms>
  <chemical_formula>C12H22O11</chemical_formula>
  <average_molecular_weight>342.30</average_molecular_weight>
  <smiles>OC[C@H]1O[C@@H](O[C@H]2[C@H](O)[C@@H](O)C(O)O[C@@H]2CO)[C@H](O)[C@@H](O)[C@H]1O</smiles>
  <inchikey>GUBGYTABKSRVRQ-QKKXKWKRSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy source</term></descendant><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Breast Milk</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Intestine</tissue></tissue_locations>
    <pathways><pathway><name>Galactose metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Lactose intolerance</name></disease></diseases>
  <protein_associations>
    <protein><name>Lactase</name><uniprot_id>P09848</uniprot_id><gene_name>LCT</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000163</accession>
  <secondary_accessions><accession>HMDB00163</accession></secondary_accessions>
  <name>D-Maltose</name>
  <status>quantified</status>
  <description>Maltose is a sugar made of two glucose units. Amylase releases it from starch during digestion.</description>
  <synonyms><synonym>Maltose</synonym></synonyms>
  <chemical_formula>C12H22O11</chemical_formula>
  <average_molecular_weight>342.30</average_molecular_weight>
  <smiles>OC[C@H]1O[C@H](O[C@H]2[C@H](O)[C@@H](O)C(O)O[C@@H]2CO)[C@H](O)[C@@H](O)[C@@H]1O</smiles>
  <inchikey>GUBGYTABKSRVRQ-PICCSMPSSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy source</term></descendant><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Intestine</tissue></tissue_locations>
    <pathways><pathway><name>Starch and sucrose metabolism</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Sucrase-isomaltase</name><uniprot_id>P14410</uniprot_id><gene_name>SI</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000247</accession>
  <secondary_accessions><accession>HMDB00247</accession></secondary_accessions>
  <name>Sorbitol</name>
  <status>quantified</status>
  <description>Sorbitol is the sugar alcohol made by reducing glucose. It builds up in the lens and in nerves when blood sugar stays high.</description>
  <synonyms><synonym>Glucitol</synonym></synonyms>
  <chemical_formula>C6H14O6</chemical_formula>
  <average_molecular_weight>182.17</average_molecular_weight>
  <smiles>OC[C@H](O)[C@@H](O)[C@H](O)[C@H](O)CO</smiles>
  <inchikey>FBPFZTCFMRRESA-JGWLITMVSA-N</inchikey>
  <taxonomy>
    <super_class>Organic oxygen compounds</super_class>
    <class>Organooxygen compounds</class>
    <sub_class>Carbohydrates and carbohydrate conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Osmolyte</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Kidney</tissue><tissue>Eye Lens</tissue></tissue_locations>
    <pathways><pathway><name>Fructose and mannose metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Diabetes mellitus</name></disease></diseases>
  <protein_associations>
    <protein><name>Aldose reductase</name><uniprot_id>P15121</uniprot_id><gene_name>AKR1B1</gene_name></protein>
    <protein><name>Sorbitol dehydrogenase</name><uniprot_id>Q00796</uniprot_id><gene_name>SORD</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000687</accession>
  <secondary_accessions><accession>HMDB00687</accession></secondary_accessions>
  <name>L-Leucine</name>
  <status>quantified</status>
  <description>Leucine is an essential branched-chain amino acid. It signals muscle to build protein, and breaks down to ketone bodies.</description>
  <synonyms><synonym>Leucine</synonym></synonyms>
  <chemical_formula>C6H13NO2</chemical_formula>
  <average_molecular_weight>131.17</average_molecular_weight>
  <smiles>CC(C)C[C@H](N)C(O)=O</smiles>
  <inchikey>ROHFNLRQFUQHCH-YFKPBYRVSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Essential amino acid</term></descendant>
      <descendant><term>Nutrient</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways><pathway><name>Branched-chain amino acid degradation</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Maple syrup urine disease</name></disease></diseases>
  <protein_associations>
    <protein><name>Mitochondrial branched-chain aminotransferase</name><uniprot_id>O15382</uniprot_id><gene_name>BCAT2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000172</accession>
  <secondary_accessions><accession>HMDB00172</accession></secondary_accessions>
  <name>L-Isoleucine</name>
  <status>quantified</status>
  <description>Isoleucine is an essential branched-chain amino acid with two chiral centres. It breaks down to acetyl-CoA and propionyl-CoA.</description>
  <synonyms><synonym>Isoleucine</synonym></synonyms>
  <chemical_formula>C6H13NO2</chemical_formula>
  <average_molecular_weight>131.17</average_molecular_weight>
  <smiles>CC[C@H](C)[C@H](N)C(O)=O</smiles>
  <inchikey>AGPKZVBTJJNPAG-WHFBIAKZSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Essential amino acid</term></descendant>
      <descendant><term>Nutrient</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways><pathway><name>Branched-chain amino acid degradation</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Maple syrup urine disease</name></disease></diseases>
  <protein_associations>
    <protein><name>Mitochondrial branched-chain aminotransferase</name><uniprot_id>O15382</uniprot_id><gene_name>BCAT2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000883</accession>
  <secondary_accessions><accession>HMDB00883</accession></secondary_accessions>
  <name>L-Valine</name>
  <status>quantified</status>
  <description>Valine is the smallest of the three essential branched-chain amino acids. Its carbon enters the citric acid cycle as succinyl-CoA.</description>
  <synonyms><synonym>Valine</synonym></synonyms>
  <chemical_formula>C5H11NO2</chemical_formula>
  <average_molecular_weight>117.15</average_molecular_weight>
  <smiles>CC(C)[C@H](N)C(O)=O</smiles>
  <inchikey>KZSNJWFQEVHDMF-BYPYZUCNSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Essential amino acid</term></descendant>
      <descendant><term>Nutrient</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways><pathway><name>Branched-chain amino acid degradation</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Maple syrup urine disease</name></disease></diseases>
  <protein_associations>
    <protein><name>Mitochondrial branched-chain aminotransferase</name><uniprot_id>O15382</uniprot_id><gene_name>BCAT2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000159</accession>
  <secondary_accessions><accession>HMDB00159</accession></secondary_accessions>
  <name>L-Phenylalanine</name>
  <status>quantified</status>
  <description>Phenylalanine is an essential aromatic amino acid that the liver turns into tyrosine. Newborns are screened for an excess of it.</description>
  <synonyms><synonym>Phenylalanine</synonym></synonyms>
  <chemical_formula>C9H11NO2</chemical_formula>
  <average_molecular_weight>165.19</average_molecular_weight>
  <smiles>N[C@@H](Cc1ccccc1)C(O)=O</smiles>
  <inchikey>COLNVLDHVKWLRT-QMMMGPOBSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Essential amino acid</term></descendant>
      <descendant><term>Nutrient</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Phenylalanine and tyrosine metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Phenylketonuria</name></disease></diseases>
  <protein_associations>
    <protein><name>Phenylalanine hydroxylase</name><uniprot_id>P00439</uniprot_id><gene_name>PAH</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000158</accession>
  <secondary_accessions><accession>HMDB00158</accession></secondary_accessions>
  <name>L-Tyrosine</name>
  <status>quantified</status>
  <description>Tyrosine is an aromatic amino acid from which the body makes dopamine, melanin and thyroid hormone.</description>
  <synonyms><synonym>Tyrosine</synonym></synonyms>
  <chemical_formula>C9H11NO3</chemical_formula>
  <average_molecular_weight>181.19</average_molecular_weight>
  <smiles>N[C@@H](Cc1ccc(O)cc1)C(O)=O</smiles>
  <inchikey>OUYCCCASQSFEME-QMMMGPOBSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Brain</tissue></tissue_locations>
    <pathways>
      <pathway><name>Phenylalanine and tyrosine metabolism</name></pathway>
      <pathway><name>Catecholamine biosynthesis</name></pathway>
    </pathways>
  </biological_properties>
  <diseases><disease><name>Tyrosinemia</name></disease></diseases>
  <protein_associations>
    <protein><name>Phenylalanine hydroxylase</name><uniprot_id>P00439</uniprot_id><gene_name>PAH</gene_name></protein>
    <protein><name>Tyrosine aminotransferase</name><uniprot_id>P17735</uniprot_id><gene_name>TAT</gene_name></protein>
    <protein><name>Tyrosine hydroxylase</name><uniprot_id>P07101</uniprot_id><gene_name>TH</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000161</accession>
  <secondary_accessions><accession>HMDB00161</accession></secondary_accessions>
  <name>L-Alanine</name>
  <status>quantified</status>
  <description>Alanine is a small amino acid that carries nitrogen from muscle to the liver, where it becomes pyruvate.</description>
  <synonyms><synonym>Alanine</synonym></synonyms>
  <chemical_formula>C3H7NO2</chemical_formula>
  <average_molecular_weight>89.09</average_molecular_weight>
  <smiles>C[C@H](N)C(O)=O</smiles>
  <inchikey>QNAYBMKLOCPYGJ-REOHCLBHSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways><pathway><name>Glucose-alanine cycle</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Alanine aminotransferase 1</name><uniprot_id>P24298</uniprot_id><gene_name>GPT</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000123</accession>
  <secondary_accessions><accession>HMDB00123</accession></secondary_accessions>
  <name>Glycine</name>
  <status>quantified</status>
  <description>Glycine is the simplest amino acid and makes up a third of collagen. In the spinal cord it is an inhibitory transmitter.</description>
  <synonyms><synonym>Aminoacetic acid</synonym></synonyms>
  <chemical_formula>C2H5NO2</chemical_formula>
  <average_molecular_weight>75.07</average_molecular_weight>
  <smiles>NCC(O)=O</smiles>
  <inchikey>DHMQDGOQFOQNFH-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Neurotransmitter</term></descendant>
      <descendant><term>Nutrient</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Brain</tissue></tissue_locations>
    <pathways><pathway><name>Glycine and serine metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Nonketotic hyperglycinemia</name></disease></diseases>
  <protein_associations>
    <protein><name>Glycine decarboxylase</name><uniprot_id>P23378</uniprot_id><gene_name>GLDC</gene_name></protein>
    <protein><name>Cytosolic serine hydroxymethyltransferase</name><uniprot_id>P34896</uniprot_id><gene_name>SHMT1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000187</accession>
  <secondary_accessions><accession>HMDB00187</accession></secondary_accessions>
  <name>L-Serine</name>
  <status>quantified</status>
  <description>Serine is an amino acid with a hydroxyl side chain. It hands one-carbon units to folate as it turns into glycine.</description>
  <synonyms><synonym>Serine</synonym></synonyms>
  <chemical_formula>C3H7NO3</chemical_formula>
  <average_molecular_weight>105.09</average_molecular_weight>
  <smiles>N[C@@H](CO)C(O)=O</smiles>
  <inchikey>MTCFGRXMJLQNBG-REOHCLBHSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Brain</tissue></tissue_locations>
    <pathways><pathway><name>Glycine and serine metabolism</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Cytosolic serine hydroxymethyltransferase</name><uniprot_id>P34896</uniprot_id><gene_name>SHMT1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000148</accession>
  <secondary_accessions><accession>HMDB00148</accession></secondary_accessions>
  <name>L-Glutamic acid</name>
  <status>quantified</status>
  <description>Glutamate is an acidic amino acid and the brain's main excitatory transmitter. It collects amino groups from other amino acids.</description>
  <synonyms><synonym>Glutamate</synonym></synonyms>
  <chemical_formula>C5H9NO4</chemical_formula>
  <average_molecular_weight>147.13</average_molecular_weight>
  <smiles>N[C@@H](CCC(O)=O)C(O)=O</smiles>
  <inchikey>WHUUTDBJXJRKMK-VKHMYHEASA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Neurotransmitter</term></descendant>
      <descendant><term>Nutrient</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Brain</tissue></tissue_locations>
    <pathways>
      <pathway><name>Glutamate metabolism</name></pathway>
      <pathway><name>Glucose-alanine cycle</name></pathway>
    </pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Glutamine synthetase</name><uniprot_id>P15104</uniprot_id><gene_name>GLUL</gene_name></protein>
    <protein><name>Kidney-type glutaminase</name><uniprot_id>O94925</uniprot_id><gene_name>GLS</gene_name></protein>
    <protein><name>Alanine aminotransferase 1</name><uniprot_id>P24298</uniprot_id><gene_name>GPT</gene_name></protein>
    <protein><name>Mitochondrial branched-chain aminotransferase</name><uniprot_id>O15382</uniprot_id><gene_name>BCAT2</gene_name></protein>
    <protein><name>Tyrosine aminotransferase</name><uniprot_id>P17735</uniprot_id><gene_name>TAT</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000641</accession>
  <secondary_accessions><accession>HMDB00641</accession></secondary_accessions>
  <name>L-Glutamine</name>
  <status>quantified</status>
  <description>Glutamine is the most plentiful free amino acid in blood. It carries ammonia safely between organs.</description>
  <synonyms><synonym>Glutamine</synonym></synonyms>
  <chemical_formula>C5H10N2O3</chemical_formula>
  <average_molecular_weight>146.15</average_molecular_weight>
  <smiles>N[C@@H](CCC(N)=O)C(O)=O</smiles>
  <inchikey>ZDXPYRJPNDTMRX-VKHMYHEASA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Skeletal Muscle</tissue><tissue>Kidney</tissue><tissue>Brain</tissue></tissue_locations>
    <pathways><pathway><name>Glutamate metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Ornithine transcarbamylase deficiency</name></disease></diseases>
  <protein_associations>
    <protein><name>Glutamine synthetase</name><uniprot_id>P15104</uniprot_id><gene_name>GLUL</gene_name></protein>
    <protein><name>Kidney-type glutaminase</name><uniprot_id>O94925</uniprot_id><gene_name>GLS</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000517</accession>
  <secondary_accessions><accession>HMDB00517</accession></secondary_accessions>
  <name>L-Arginine</name>
  <status>quantified</status>
  <description>Arginine is a basic amino acid from which urea and nitric oxide are made.</description>
  <synonyms><synonym>Arginine</synonym></synonyms>
  <chemical_formula>C6H14N4O2</chemical_formula>
  <average_molecular_weight>174.20</average_molecular_weight>
  <smiles>N[C@@H](CCCNC(N)=N)C(O)=O</smiles>
  <inchikey>ODKSFYDXXFIFQN-BYPYZUCNSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Nutrient</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Kidney</tissue></tissue_locations>
    <pathways><pathway><name>Urea cycle</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Argininemia</name></disease></diseases>
  <protein_associations>
    <protein><name>Arginase-1</name><uniprot_id>P05089</uniprot_id><gene_name>ARG1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000214</accession>
  <secondary_accessions><accession>HMDB00214</accession></secondary_accessions>
  <name>Ornithine</name>
  <status>quantified</status>
  <description>Ornithine is an amino acid that is not built into proteins. The urea cycle uses it up and regenerates it on each turn.</description>
  <synonyms><synonym>L-Ornithine</synonym></synonyms>
  <chemical_formula>C5H12N2O2</chemical_formula>
  <average_molecular_weight>132.16</average_molecular_weight>
  <smiles>NCCC[C@H](N)C(O)=O</smiles>
  <inchikey>AHLPHDHHMVZTML-BYPYZUCNSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Urea cycle</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Gyrate atrophy</name></disease></diseases>
  <protein_associations>
    <protein><name>Arginase-1</name><uniprot_id>P05089</uniprot_id><gene_name>ARG1</gene_name></protein>
    <protein><name>Ornithine transcarbamylase</name><uniprot_id>P00480</uniprot_id><gene_name>OTC</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000904</accession>
  <secondary_accessions><accession>HMDB00904</accession></secondary_accessions>
  <name>Citrulline</name>
  <status>quantified</status>
  <description>Citrulline is the urea-cycle amino acid that forms from ornithine in mitochondria and goes on to become arginine.</description>
  <synonyms><synonym>L-Citrulline</synonym></synonyms>
  <chemical_formula>C6H13N3O3</chemical_formula>
  <average_molecular_weight>175.19</average_molecular_weight>
  <smiles>N[C@@H](CCCNC(N)=O)C(O)=O</smiles>
  <inchikey>RHGKLRLOHDJJDR-BYPYZUCNSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Amino acids, peptides, and analogues</sub_class>
  </taxonomy>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Intestine</tissue></tissue_locations>
    <pathways><pathway><name>Urea cycle</name></pathway></pathways>
  </biological_properties>
  <diseases>
    <disease><name>Citrullinemia</name></disease>
    <disease><name>Ornithine transcarbamylase deficiency</name></disease>
  </diseases>
  <protein_associations>
    <protein><name>Ornithine transcarbamylase</name><uniprot_id>P00480</uniprot_id><gene_name>OTC</gene_name></protein>
    <protein><name>Argininosuccinate synthase</name><uniprot_id>P00966</uniprot_id><gene_name>ASS1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000094</accession>
  <secondary_accessions><accession>HMDB00094</accession></secondary_accessions>
  <name>Citric acid</name>
  <status>quantified</status>
  <description>Citrate is the first acid of the citric acid cycle. In urine it binds calcium and so hinders stones.</description>
  <synonyms><synonym>Citrate</synonym></synonyms>
  <chemical_formula>C6H8O7</chemical_formula>
  <average_molecular_weight>192.12</average_molecular_weight>
  <smiles>OC(=O)CC(O)(CC(O)=O)C(O)=O</smiles>
  <inchikey>KRKNYBCHXYNGOX-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Tricarboxylic acids and derivatives</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Kidney</tissue></tissue_locations>
    <pathways><pathway><name>Citric acid cycle</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Kidney stones</name></disease></diseases>
  <protein_associations>
    <protein><name>Citrate synthase</name><uniprot_id>O75390</uniprot_id><gene_name>CS</gene_name></protein>
    <protein><name>Mitochondrial aconitase</name><uniprot_id>Q99798</uniprot_id><gene_name>ACO2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000208</accession>
  <secondary_accessions><accession>HMDB00208</accession></secondary_accessions>
  <name>Oxoglutaric acid</name>
  <status>quantified</status>
  <description>Oxoglutarate is a keto acid of the citric acid cycle. It accepts amino groups and becomes glutamate.</description>
  <synonyms><synonym>2-Oxoglutarate</synonym><synonym>alpha-Ketoglutarate</synonym></synonyms>
  <chemical_formula>C5H6O5</chemical_formula>
  <average_molecular_weight>146.10</average_molecular_weight>
  <smiles>OC(=O)CCC(=O)C(O)=O</smiles>
  <inchikey>KPGXRSRHYNQIFN-UHFFFAOYSA-N</inchikey>
  <taxonomy><super_class>Organic acids and derivatives</super_class><class>Keto acids and derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Citric acid cycle</name></pathway><pathway><name>Glutamate metabolism</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>2-Oxoglutarate dehydrogenase</name><uniprot_id>Q02218</uniprot_id><gene_name>OGDH</gene_name></protein>
    <protein><name>Alanine aminotransferase 1</name><uniprot_id>P24298</uniprot_id><gene_name>GPT</gene_name></protein>
    <protein><name>Mitochondrial branched-chain aminotransferase</name><uniprot_id>O15382</uniprot_id><gene_name>BCAT2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000254</accession>
  <secondary_accessions><accession>HMDB00254</accession></secondary_accessions>
  <name>Succinic acid</name>
  <status>quantified</status>
  <description>Succinate is a four-carbon acid of the citric acid cycle, which passes electrons to the respiratory chain.</description>
  <synonyms><synonym>Succinate</synonym></synonyms>
  <chemical_formula>C4H6O4</chemical_formula>
  <average_molecular_weight>118.09</average_molecular_weight>
  <smiles>OC(=O)CCC(O)=O</smiles>
  <inchikey>KDYFGRWQOYBRFD-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Dicarboxylic acids and derivatives</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways><pathway><name>Citric acid cycle</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Paraganglioma</name></disease></diseases>
  <protein_associations>
    <protein><name>Succinate dehydrogenase flavoprotein subunit</name><uniprot_id>P31040</uniprot_id><gene_name>SDHA</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000134</accession>
  <secondary_accessions><accession>HMDB00134</accession></secondary_accessions>
  <name>Fumaric acid</name>
  <status>quantified</status>
  <description>Fumarate is an unsaturated acid that links the urea cycle to the citric acid cycle.</description>
  <synonyms><synonym>Fumarate</synonym></synonyms>
  <chemical_formula>C4H4O4</chemical_formula>
  <average_molecular_weight>116.07</average_molecular_weight>
  <smiles>OC(=O)/C=C/C(O)=O</smiles>
  <inchikey>VZCYOOQTPOCHFL-OWOJBTEDSA-N</inchikey>
  <taxonomy>
    <super_class>Organic acids and derivatives</super_class>
    <class>Carboxylic acids and derivatives</class>
    <sub_class>Dicarboxylic acids and derivatives</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Kidney</tissue></tissue_locations>
    <pathways><pathway><name>Citric acid cycle</name></pathway><pathway><name>Urea cycle</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Fumarase deficiency</name></disease></diseases>
  <protein_associations>
    <protein><name>Succinate dehydrogenase flavoprotein subunit</name><uniprot_id>P31040</uniprot_id><gene_name>SDHA</gene_name></protein>
    <protein><name>Fumarate hydratase</name><uniprot_id>P07954</uniprot_id><gene_name>FH</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000156</accession>
  <secondary_accessions><accession>HMDB00156</accession></secondary_accessions>
  <name>L-Malic acid</name>
  <status>quantified</status>
  <description>Malate is an acid of the citric acid cycle that also ferries reducing power into mitochondria. It makes apples tart.</description>
  <synonyms><synonym>Malate</synonym></synonyms>
  <chemical_formula>C4H6O5</chemical_formula>
  <average_molecular_weight>134.09</average_molecular_weight>
  <smiles>O[C@@H](CC(O)=O)C(O)=O</smiles>
  <inchikey>BJEPYKJPYRNKOW-REOHCLBHSA-N</inchikey>
  <taxonomy><super_class>Organic acids and derivatives</super_class><class>Hydroxy acids and derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Citric acid cycle</name></pathway><pathway><name>Gluconeogenesis</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Fumarate hydratase</name><uniprot_id>P07954</uniprot_id><gene_name>FH</gene_name></protein>
    <protein><name>Mitochondrial malate dehydrogenase</name><uniprot_id>P40926</uniprot_id><gene_name>MDH2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000243</accession>
  <secondary_accessions><accession>HMDB00243</accession></secondary_accessions>
  <name>Pyruvic acid</name>
  <status>quantified</status>
  <description>Pyruvate is the keto acid at the end of glycolysis. Mitochondria oxidise it, or it is reduced to lactate.</description>
  <synonyms><synonym>Pyruvate</synonym></synonyms>
  <chemical_formula>C3H4O3</chemical_formula>
  <average_molecular_weight>88.06</average_molecular_weight>
  <smiles>CC(=O)C(O)=O</smiles>
  <inchikey>LCTONWCANYUPML-UHFFFAOYSA-N</inchikey>
  <taxonomy><super_class>Organic acids and derivatives</super_class><class>Keto acids and derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways>
      <pathway><name>Glycolysis</name></pathway>
      <pathway><name>Gluconeogenesis</name></pathway>
      <pathway><name>Glucose-alanine cycle</name></pathway>
    </pathways>
  </biological_properties>
  <diseases><disease><name>Pyruvate dehydrogenase deficiency</name></disease></diseases>
  <protein_associations>
    <protein><name>Lactate dehydrogenase A</name><uniprot_id>P00338</uniprot_id><gene_name>LDHA</gene_name></protein>
    <protein><name>Pyruvate carboxylase</name><uniprot_id>P11498</uniprot_id><gene_name>PC</gene_name></protein>
    <protein><name>Alanine aminotransferase 1</name><uniprot_id>P24298</uniprot_id><gene_name>GPT</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000190</accession>
  <secondary_accessions><accession>HMDB00190</accession></secondary_accessions>
  <name>L-Lactic acid</name>
  <status>quantified</status>
  <description>Lactate is the acid that hard-working muscle and red cells make from pyruvate. It rises when tissues lack oxygen.</description>
  <synonyms><synonym>Lactate</synonym></synonyms>
  <chemical_formula>C3H6O3</chemical_formula>
  <average_molecular_weight>90.08</average_molecular_weight>
  <smiles>C[C@H](O)C(O)=O</smiles>
  <inchikey>JVTAAEKCZFNVCJ-REOHCLBHSA-N</inchikey>
  <taxonomy><super_class>Organic acids and derivatives</super_class><class>Hydroxy acids and derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Energy metabolite</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Skeletal Muscle</tissue></tissue_locations>
    <pathways><pathway><name>Glycolysis</name></pathway><pathway><name>Gluconeogenesis</name></pathway></pathways>
  </biological_properties>
  <diseases>
    <disease><name>Lactic acidosis</name></disease>
    <disease><name>Pyruvate dehydrogenase deficiency</name></disease>
  </diseases>
  <protein_associations>
    <protein><name>Lactate dehydrogenase A</name><uniprot_id>P00338</uniprot_id><gene_name>LDHA</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000806</accession>
  <secondary_accessions><accession>HMDB00806</accession></secondary_accessions>
  <name>Myristic acid</name>
  <status>quantified</status>
  <description>Myristic acid is a saturated fatty acid of fourteen carbons, found in butter and coconut oil. It anchors some proteins to membranes.</description>
  <synonyms><synonym>Tetradecanoic acid</synonym></synonyms>
  <chemical_formula>C14H28O2</chemical_formula>
  <average_molecular_weight>228.38</average_molecular_weight>
  <smiles>CCCCCCCCCCCCCC(O)=O</smiles>
  <inchikey>TUNFSRHWOTWDNC-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Lipids and lipid-like molecules</super_class>
    <class>Fatty Acyls</class>
    <sub_class>Fatty acids and conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Energy source</term></descendant>
      <descendant><term>Membrane component</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Adipose Tissue</tissue></tissue_locations>
    <pathways>
      <pathway><name>Fatty acid biosynthesis</name></pathway>
      <pathway><name>Fatty acid oxidation</name></pathway>
    </pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Fatty acid synthase</name><uniprot_id>P49327</uniprot_id><gene_name>FASN</gene_name></protein>
    <protein><name>Long-chain acyl-CoA synthetase 1</name><uniprot_id>P33121</uniprot_id><gene_name>ACSL1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000220</accession>
  <secondary_accessions><accession>HMDB00220</accession></secondary_accessions>
  <name>Palmitic acid</name>
  <status>quantified</status>
  <description>Palmitic acid is a saturated fatty acid of sixteen carbons, and the main product of fatty acid synthase.</description>
  <synonyms><synonym>Palmitate</synonym><synonym>Hexadecanoic acid</synonym></synonyms>
  <chemical_formula>C16H32O2</chemical_formula>
  <average_molecular_weight>256.43</average_molecular_weight>
  <smiles>CCCCCCCCCCCCCCCC(O)=O</smiles>
  <inchikey>IPCSVZSSVZVIGE-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Lipids and lipid-like molecules</super_class>
    <class>Fatty Acyls</class>
    <sub_class>Fatty acids and conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Energy source</term></descendant>
      <descendant><term>Membrane component</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Adipose Tissue</tissue><tissue>Liver</tissue></tissue_locations>
    <pathways>
      <pathway><name>Fatty acid biosynthesis</name></pathway>
      <pathway><name>Fatty acid oxidation</name></pathway>
    </pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Fatty acid synthase</name><uniprot_id>P49327</uniprot_id><gene_name>FASN</gene_name></protein>
    <protein><name>Long-chain acyl-CoA synthetase 1</name><uniprot_id>P33121</uniprot_id><gene_name>ACSL1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000827</accession>
  <secondary_accessions><accession>HMDB00827</accession></secondary_accessions>
  <name>Stearic acid</name>
  <status>quantified</status>
  <description>Stearic acid is a saturated fatty acid of eighteen carbons, plentiful in animal fat and cocoa butter.</description>
  <synonyms><synonym>Stearate</synonym><synonym>Octadecanoic acid</synonym></synonyms>
  <chemical_formula>C18H36O2</chemical_formula>
  <average_molecular_weight>284.48</average_molecular_weight>
  <smiles>CCCCCCCCCCCCCCCCCC(O)=O</smiles>
  <inchikey>QIQXTHQIDYTFRH-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Lipids and lipid-like molecules</super_class>
    <class>Fatty Acyls</class>
    <sub_class>Fatty acids and conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Energy source</term></descendant>
      <descendant><term>Membrane component</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Adipose Tissue</tissue><tissue>Liver</tissue></tissue_locations>
    <pathways>
      <pathway><name>Fatty acid biosynthesis</name></pathway>
      <pathway><name>Fatty acid oxidation</name></pathway>
    </pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Long-chain acyl-CoA synthetase 1</name><uniprot_id>P33121</uniprot_id><gene_name>ACSL1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000207</accession>
  <secondary_accessions><accession>HMDB00207</accession></secondary_accessions>
  <name>Oleic acid</name>
  <status>quantified</status>
  <description>Oleic acid is a fatty acid with one double bond. It is the main fatty acid of olive oil and of human fat.</description>
  <synonyms><synonym>Oleate</synonym></synonyms>
  <chemical_formula>C18H34O2</chemical_formula>
  <average_molecular_weight>282.47</average_molecular_weight>
  <smiles>CCCCCCCC/C=C\CCCCCCCC(O)=O</smiles>
  <inchikey>ZQPPMHVWECSIRJ-KTKRTIGZSA-N</inchikey>
  <taxonomy>
    <super_class>Lipids and lipid-like molecules</super_class>
    <class>Fatty Acyls</class>
    <sub_class>Fatty acids and conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Energy source</term></descendant>
      <descendant><term>Membrane component</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Adipose Tissue</tissue><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Fatty acid oxidation</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Long-chain acyl-CoA synthetase 1</name><uniprot_id>P33121</uniprot_id><gene_name>ACSL1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0001043</accession>
  <secondary_accessions><accession>HMDB01043</accession></secondary_accessions>
  <name>Arachidonic acid</name>
  <status>quantified</status>
  <description>Arachidonic acid is an omega-6 fatty acid that cells release from membranes to make prostaglandins and leukotrienes.</description>
  <synonyms><synonym>Arachidonate</synonym></synonyms>
  <chemical_formula>C20H32O2</chemical_formula>
  <average_molecular_weight>304.47</average_molecular_weight>
  <smiles>CCCCC/C=C\C/C=C\C/C=C\C/C=C\CCCC(O)=O</smiles>
  <inchikey>YZXBAPSDXZZRGB-DOFZRALJSA-N</inchikey>
  <taxonomy>
    <super_class>Lipids and lipid-like molecules</super_class>
    <class>Fatty Acyls</class>
    <sub_class>Fatty acids and conjugates</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Membrane component</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Platelet</tissue><tissue>Brain</tissue></tissue_locations>
    <pathways><pathway><name>Arachidonic acid metabolism</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Cyclooxygenase-1</name><uniprot_id>P23219</uniprot_id><gene_name>PTGS1</gene_name></protein>
    <protein><name>Long-chain acyl-CoA synthetase 1</name><uniprot_id>P33121</uniprot_id><gene_name>ACSL1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000067</accession>
  <secondary_accessions><accession>HMDB00067</accession></secondary_accessions>
  <name>Cholesterol</name>
  <status>quantified</status>
  <description>Cholesterol is the sterol that stiffens cell membranes. Steroid hormones, bile acids and vitamin D are all made from it or its precursor.</description>
  <chemical_formula>C27H46O</chemical_formula>
  <average_molecular_weight>386.66</average_molecular_weight>
  <smiles>CC(C)CCC[C@@H](C)[C@H]1CC[C@H]2[C@@H]3CC=C4C[C@@H](O)CC[C@]4(C)[C@H]3CC[C@]12C</smiles>
  <inchikey>HVYWMOMLDIMFJA-DPAQBDIFSA-N</inchikey>
  <taxonomy><super_class>Lipids and lipid-like molecules</super_class><class>Steroids and steroid derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Membrane component</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Bile</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Brain</tissue><tissue>Adrenal Gland</tissue></tissue_locations>
    <pathways><pathway><name>Steroidogenesis</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Familial hypercholesterolemia</name></disease></diseases>
  <protein_associations>
    <protein><name>Cholesterol side-chain cleavage enzyme</name><uniprot_id>P05108</uniprot_id><gene_name>CYP11A1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000063</accession>
  <secondary_accessions><accession>HMDB00063</accession></secondary_accessions>
  <name>Cortisol</name>
  <status>quantified</status>
  <description>Cortisol is the steroid hormone that the adrenal cortex releases under stress. It raises blood sugar and damps inflammation.</description>
  <synonyms><synonym>Hydrocortisone</synonym></synonyms>
  <chemical_formula>C21H30O5</chemical_formula>
  <average_molecular_weight>362.47</average_molecular_weight>
  <smiles>C[C@]12C[C@H](O)[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@]2(O)C(=O)CO</smiles>
  <inchikey>JYGXADMDTFJGBT-VWUMJDOOSA-N</inchikey>
  <taxonomy><super_class>Lipids and lipid-like molecules</super_class><class>Steroids and steroid derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Hormone</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Saliva</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Adrenal Gland</tissue></tissue_locations>
    <pathways><pathway><name>Steroidogenesis</name></pathway></pathways>
  </biological_properties>
  <diseases>
    <disease><name>Cushing's syndrome</name></disease>
    <disease><name>Congenital adrenal hyperplasia</name></disease>
  </diseases>
  <protein_associations>
    <protein><name>Steroid 11-beta-hydroxylase</name><uniprot_id>P15538</uniprot_id><gene_name>CYP11B1</gene_name></protein>
    <protein><name>Glucocorticoid receptor</name><uniprot_id>P04150</uniprot_id><gene_name>NR3C1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0001830</accession>
  <secondary_accessions><accession>HMDB01830</accession></secondary_accessions>
  <name>Progesterone</name>
  <status>quantified</status>
  <description>Progesterone is the steroid hormone that readies the womb for pregnancy and then sustains it.</description>
  <chemical_formula>C21H30O2</chemical_formula>
  <average_molecular_weight>314.47</average_molecular_weight>
  <smiles>CC(=O)[C@H]1CC[C@H]2[C@@H]3CCC4=CC(=O)CC[C@]4(C)[C@H]3CC[C@]12C</smiles>
  <inchikey>RJKFOVLPORLFTN-LEKSSAKUSA-N</inchikey>
  <taxonomy><super_class>Lipids and lipid-like molecules</super_class><class>Steroids and steroid derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Hormone</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Saliva</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Ovary</tissue><tissue>Adrenal Gland</tissue></tissue_locations>
    <pathways><pathway><name>Steroidogenesis</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Congenital adrenal hyperplasia</name></disease></diseases>
  <protein_associations>
    <protein><name>Steroid 21-hydroxylase</name><uniprot_id>P08686</uniprot_id><gene_name>CYP21A2</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000234</accession>
  <secondary_accessions><accession>HMDB00234</accession></secondary_accessions>
  <name>Testosterone</name>
  <status>quantified</status>
  <description>Testosterone is the main male sex steroid hormone. Aromatase turns it into estradiol.</description>
  <chemical_formula>C19H28O2</chemical_formula>
  <average_molecular_weight>288.43</average_molecular_weight>
  <smiles>C[C@]12CC[C@H]3[C@@H](CCC4=CC(=O)CC[C@]34C)[C@@H]1CC[C@@H]2O</smiles>
  <inchikey>MUMGGOZAMZWBJJ-DYKIIFRCSA-N</inchikey>
  <taxonomy><super_class>Lipids and lipid-like molecules</super_class><class>Steroids and steroid derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Hormone</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Saliva</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Testis</tissue><tissue>Ovary</tissue></tissue_locations>
    <pathways><pathway><name>Steroidogenesis</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Polycystic ovary syndrome</name></disease></diseases>
  <protein_associations>
    <protein><name>Aromatase</name><uniprot_id>P11511</uniprot_id><gene_name>CYP19A1</gene_name></protein>
    <protein><name>Androgen receptor</name><uniprot_id>P10275</uniprot_id><gene_name>AR</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000151</accession>
  <secondary_accessions><accession>HMDB00151</accession></secondary_accessions>
  <name>Estradiol</name>
  <status>quantified</status>
  <description>Estradiol is the strongest of the estrogens, the steroid hormones that drive the menstrual cycle and protect bone.</description>
  <synonyms><synonym>17beta-Estradiol</synonym></synonyms>
  <chemical_formula>C18H24O2</chemical_formula>
  <average_molecular_weight>272.39</average_molecular_weight>
  <smiles>C[C@]12CC[C@H]3[C@@H](CCc4cc(O)ccc34)[C@@H]1CC[C@@H]2O</smiles>
  <inchikey>VOXZDWNPVJITMN-ZBRFXRBCSA-N</inchikey>
  <taxonomy><super_class>Lipids and lipid-like molecules</super_class><class>Steroids and steroid derivatives</class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Hormone</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Saliva</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Ovary</tissue></tissue_locations>
    <pathways><pathway><name>Steroidogenesis</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Aromatase</name><uniprot_id>P11511</uniprot_id><gene_name>CYP19A1</gene_name></protein>
    <protein><name>Estrogen receptor</name><uniprot_id>P03372</uniprot_id><gene_name>ESR1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000289</accession>
  <secondary_accessions><accession>HMDB00289</accession></secondary_accessions>
  <name>Uric acid</name>
  <status>quantified</status>
  <description>Uric acid is where the breakdown of purines ends in humans. An excess crystallises in joints and kidneys.</description>
  <synonyms><synonym>Urate</synonym></synonyms>
  <chemical_formula>C5H4N4O3</chemical_formula>
  <average_molecular_weight>168.11</average_molecular_weight>
  <smiles>O=C1NC2=C(N1)C(=O)NC(=O)N2</smiles>
  <inchikey>LEHOTFFKMJEONL-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organoheterocyclic compounds</super_class>
    <class>Imidazopyrimidines</class>
    <sub_class>Purines and purine derivatives</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Waste product</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Kidney</tissue></tissue_locations>
    <pathways><pathway><name>Purine metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases>
    <disease><name>Gout</name></disease>
    <disease><name>Lesch-Nyhan syndrome</name></disease>
    <disease><name>Kidney stones</name></disease>
  </diseases>
  <protein_associations>
    <protein><name>Xanthine dehydrogenase</name><uniprot_id>P47989</uniprot_id><gene_name>XDH</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000292</accession>
  <secondary_accessions><accession>HMDB00292</accession></secondary_accessions>
  <name>Xanthine</name>
  <status>quantified</status>
  <description>Xanthine is a purine base one step short of uric acid. It forms from hypoxanthine and from guanine.</description>
  <chemical_formula>C5H4N4O2</chemical_formula>
  <average_molecular_weight>152.11</average_molecular_weight>
  <smiles>O=C1NC2=C(NC=N2)C(=O)N1</smiles>
  <inchikey>LRFVTYWOQMYALW-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organoheterocyclic compounds</super_class>
    <class>Imidazopyrimidines</class>
    <sub_class>Purines and purine derivatives</sub_class>
  </taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Waste product</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue><tissue>Kidney</tissue></tissue_locations>
    <pathways><pathway><name>Purine metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Xanthinuria</name></disease></diseases>
  <protein_associations>
    <protein><name>Xanthine dehydrogenase</name><uniprot_id>P47989</uniprot_id><gene_name>XDH</gene_name></protein>
    <protein><name>Guanine deaminase</name><uniprot_id>Q9Y2T3</uniprot_id><gene_name>GDA</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000157</accession>
  <secondary_accessions><accession>HMDB00157</accession></secondary_accessions>
  <name>Hypoxanthine</name>
  <status>quantified</status>
  <description>Hypoxanthine is a purine base that cells either salvage into nucleotides or oxidise to xanthine.</description>
  <chemical_formula>C5H4N4O</chemical_formula>
  <average_molecular_weight>136.11</average_molecular_weight>
  <smiles>O=C1NC=NC2=C1NC=N2</smiles>
  <inchikey>FDGQSTZJBFJUBT-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organoheterocyclic compounds</super_class>
    <class>Imidazopyrimidines</class>
    <sub_class>Purines and purine derivatives</sub_class>
  </taxonomy>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Purine metabolism</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Lesch-Nyhan syndrome</name></disease><disease><name>Xanthinuria</name></disease></diseases>
  <protein_associations>
    <protein><name>Xanthine dehydrogenase</name><uniprot_id>P47989</uniprot_id><gene_name>XDH</gene_name></protein>
    <protein><name>Hypoxanthine-guanine phosphoribosyltransferase</name><uniprot_id>P00492</uniprot_id><gene_name>HPRT1</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000132</accession>
  <secondary_accessions><accession>HMDB00132</accession></secondary_accessions>
  <name>Guanine</name>
  <status>quantified</status>
  <description>Guanine is the purine base that pairs with cytosine in DNA and RNA.</description>
  <chemical_formula>C5H5N5O</chemical_formula>
  <average_molecular_weight>151.13</average_molecular_weight>
  <smiles>NC1=NC2=C(NC=N2)C(=O)N1</smiles>
  <inchikey>UYTPUPDQBNUYGX-UHFFFAOYSA-N</inchikey>
  <taxonomy>
    <super_class>Organoheterocyclic compounds</super_class>
    <class>Imidazopyrimidines</class>
    <sub_class>Purines and purine derivatives</sub_class>
  </taxonomy>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Liver</tissue></tissue_locations>
    <pathways><pathway><name>Purine metabolism</name></pathway></pathways>
  </biological_properties>
  <protein_associations>
    <protein><name>Hypoxanthine-guanine phosphoribosyltransferase</name><uniprot_id>P00492</uniprot_id><gene_name>HPRT1</gene_name></protein>
    <protein><name>Guanine deaminase</name><uniprot_id>Q9Y2T3</uniprot_id><gene_name>GDA</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000073</accession>
  <secondary_accessions><accession>HMDB00073</accession></secondary_accessions>
  <name>Dopamine</name>
  <status>quantified</status>
  <description>Dopamine is a catecholamine transmitter involved in movement and reward. The neurons that make it die in Parkinson's disease.</description>
  <chemical_formula>C8H11NO2</chemical_formula>
  <average_molecular_weight>153.18</average_molecular_weight>
  <smiles>NCCc1ccc(O)c(O)c1</smiles>
  <inchikey>VYFYYTLLBUKUHU-UHFFFAOYSA-N</inchikey>
  <taxonomy><super_class>Benzenoids</super_class><class>Phenols</class><sub_class>Benzenediols</sub_class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Neurotransmitter</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations>
      <biospecimen>Blood</biospecimen>
      <biospecimen>Urine</biospecimen>
      <biospecimen>Cerebrospinal Fluid (CSF)</biospecimen>
    </biospecimen_locations>
    <tissue_locations><tissue>Brain</tissue><tissue>Adrenal Gland</tissue></tissue_locations>
    <pathways><pathway><name>Catecholamine biosynthesis</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Parkinson's disease</name></disease></diseases>
  <protein_associations>
    <protein><name>Dopamine beta-hydroxylase</name><uniprot_id>P09172</uniprot_id><gene_name>DBH</gene_name></protein>
    <protein><name>Catechol O-methyltransferase</name><uniprot_id>P21964</uniprot_id><gene_name>COMT</gene_name></protein>
    <protein><name>Monoamine oxidase A</name><uniprot_id>P21397</uniprot_id><gene_name>MAOA</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000216</accession>
  <secondary_accessions><accession>HMDB00216</accession></secondary_accessions>
  <name>Norepinephrine</name>
  <status>quantified</status>
  <description>Norepinephrine is the catecholamine transmitter of sympathetic nerves. It narrows blood vessels and sharpens attention.</description>
  <synonyms><synonym>Noradrenaline</synonym></synonyms>
  <chemical_formula>C8H11NO3</chemical_formula>
  <average_molecular_weight>169.18</average_molecular_weight>
  <smiles>NC[C@H](O)c1ccc(O)c(O)c1</smiles>
  <inchikey>SFLSHLFXELFNJZ-QMMMGPOBSA-N</inchikey>
  <taxonomy><super_class>Benzenoids</super_class><class>Phenols</class><sub_class>Benzenediols</sub_class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants>
      <descendant><term>Neurotransmitter</term></descendant>
      <descendant><term>Hormone</term></descendant>
    </descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Brain</tissue><tissue>Adrenal Gland</tissue></tissue_locations>
    <pathways><pathway><name>Catecholamine biosynthesis</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Pheochromocytoma</name></disease><disease><name>Paraganglioma</name></disease></diseases>
  <protein_associations>
    <protein><name>Dopamine beta-hydroxylase</name><uniprot_id>P09172</uniprot_id><gene_name>DBH</gene_name></protein>
    <protein><name>Catechol O-methyltransferase</name><uniprot_id>P21964</uniprot_id><gene_name>COMT</gene_name></protein>
    <protein><name>Monoamine oxidase A</name><uniprot_id>P21397</uniprot_id><gene_name>MAOA</gene_name></protein>
    <protein><name>Phenylethanolamine N-methyltransferase</name><uniprot_id>P11086</uniprot_id><gene_name>PNMT</gene_name></protein>
  </protein_associations>
</metabolite>
<metabolite>
  <accession>HMDB0000068</accession>
  <secondary_accessions><accession>HMDB00068</accession></secondary_accessions>
  <name>Epinephrine</name>
  <status>quantified</status>
  <description>Epinephrine is the catecholamine hormone of the fight-or-flight response. It speeds the heart and frees glucose.</description>
  <synonyms><synonym>Adrenaline</synonym></synonyms>
  <chemical_formula>C9H13NO3</chemical_formula>
  <average_molecular_weight>183.21</average_molecular_weight>
  <smiles>CNC[C@H](O)c1ccc(O)c(O)c1</smiles>
  <inchikey>UCTWMZQNUQWSLP-VIFPVBQESA-N</inchikey>
  <taxonomy><super_class>Benzenoids</super_class><class>Phenols</class><sub_class>Benzenediols</sub_class></taxonomy>
  <ontology><root><term>Role</term>
    <descendants><descendant><term>Hormone</term></descendant></descendants>
  </root></ontology>
  <biological_properties>
    <biospecimen_locations><biospecimen>Blood</biospecimen><biospecimen>Urine</biospecimen></biospecimen_locations>
    <tissue_locations><tissue>Adrenal Gland</tissue></tissue_locations>
    <pathways><pathway><name>Catecholamine biosynthesis</name></pathway></pathways>
  </biological_properties>
  <diseases><disease><name>Pheochromocytoma</name></disease></diseases>
  <protein_associations>
    <protein><name>Catechol O-methyltransferase</name><uniprot_id>P21964</uniprot_id><gene_name>COMT</gene_name></protein>
    <protein><name>Monoamine oxidase A</name><uniprot_id>P21397</uniprot_id><gene_name>MAOA</gene_name></protein>
    <protein><name>Phenylethanolamine N-methyltransferase</name><uniprot_id>P11086</uniprot_id><gene_name>PNMT</gene_name></protein>
  </protein_associations>
</metabolite>
</hmdb>
